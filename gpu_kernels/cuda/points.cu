// Kernels on points with coordinates.

constexpr int GROUP = 8;  // of rows that share one reading of a thread's own point
constexpr float FARTHEST = 3.4e38f;

// Calls visit(row, squared distance) for the rows from `start` to `stop`. All the threads of a
// block read the same row at once.
template <class Visit>
__device__ __forceinline__ void visit_squares(
    const float* point, const float* rows, Index n_columns, Index start, Index stop, Visit visit) {
    for (Index first = start; first < stop; first += GROUP) {
        float squares[GROUP] = {};
        for (int column = 0; column < int(n_columns); ++column) {
            const float own = point[column];
#pragma unroll
            for (int i = 0; i < GROUP; ++i) {
                const float gap = own - rows[least(first + i, stop - 1) * n_columns + column];
                squares[i] = fma(gap, gap, squares[i]);
            }
        }
#pragma unroll
        for (int i = 0; i < GROUP; ++i)
            if (first + i < stop) visit(first + i, squares[i]);
    }
}

// A block takes a span of points, THREADS at a time. First a thread finds one point's pulls w u^m,
// in the block's part of `scratch`, clusters x threads. Then a thread sums them for one cluster and
// column, the last column being the totals. Each block has sums of its own, so the order is fixed.
// With r = least square / square and s = r^(1 / (m - 1)), u^m is r s / sum(s)^m.
__global__ void __launch_bounds__(THREADS) fuzzy_step(
    Index first_block, const float* __restrict__ points, Index n_points, Index n_columns,
    const float* __restrict__ weights, const float* __restrict__ centres, Index n_clusters,
    const float* __restrict__ exponents, Index span, float* scratch, double* __restrict__ sums,
    double* __restrict__ objectives, Index n_kept, float* __restrict__ memberships) {
    const Index block = first_block + blockIdx.x, n_cells = n_clusters * (n_columns + 1);
    const Index stop = least((block + 1) * span, n_points);
    const float fuzzifier = exponents[0], sharpness = exponents[1];
    float* pulls = scratch + block * n_clusters * THREADS;
    float* own = pulls + threadIdx.x;
    double objective = 0;
    for (Index top = block * span; top < stop; top += THREADS) {
        if (const Index row = top + threadIdx.x; row < stop) {
            float nearest = FARTHEST, whole = 0;
            const auto note = [&](Index cluster, float square) {
                own[cluster * THREADS] = square;
                nearest = fminf(nearest, square);
            };
            visit_squares(points + row * n_columns, centres, n_columns, 0, n_clusters, note);
            for (Index cluster = 0; cluster < n_clusters; ++cluster) {
                const float square = own[cluster * THREADS];
                const float ratio = square > nearest ? nearest / square : 1;
                const float share = sharpness == 1 ? ratio : exp2f(sharpness * log2f(ratio));
                whole += share;
                own[cluster * THREADS] = share * ratio;
                if (row < n_kept) memberships[row * n_clusters + cluster] = share;
            }
            const float factor = weights[row] * exp2f(-fuzzifier * log2f(whole));
            objective += factor * whole * nearest;
            for (Index cluster = 0; cluster < n_clusters; ++cluster) {
                own[cluster * THREADS] *= factor;
                if (row < n_kept) memberships[row * n_clusters + cluster] /= whole;
            }
        }
        __syncthreads();
        const int count = least(THREADS, stop - top);
        for (Index cell = threadIdx.x; cell < n_cells; cell += THREADS) {
            const Index cluster = cell / (n_columns + 1), column = cell % (n_columns + 1);
            float sum = 0;
            for (int i = 0; i < count; ++i) {
                const float value = column < n_columns ? points[(top + i) * n_columns + column] : 1;
                sum = fma(pulls[cluster * THREADS + i], value, sum);
            }
            sums[block * n_cells + cell] += sum;
        }
        __syncthreads();  // before the next points' pulls
    }
    objectives[block * THREADS + threadIdx.x] = objective;
}

// The points are sorted by label. A block compares THREADS of them, one for each thread, with a
// span of those in earlier clusters. Squares are never negative, so their bits sort as they do.
__global__ void __launch_bounds__(THREADS) smallest_squares(
    Index first_block, const float* __restrict__ points, Index n_points, Index n_columns,
    const int* __restrict__ labels, const int* __restrict__ starts, Index n_clusters, Index span,
    Index n_spans, unsigned long long* bits) {
    const Index block = first_block + blockIdx.x, start = block % n_spans * span;
    const Index row = block / n_spans * THREADS + threadIdx.x;
    if (row >= n_points) return;
    const Index label = labels[row], stop = least(start + span, starts[label]);
    float nearest = FARTHEST;
    const auto note = [&](Index other, float square) {
        nearest = fminf(nearest, square);
        if (other + 1 < stop && labels[other + 1] == labels[other]) return;
        const unsigned long long found = __double_as_longlong(nearest);
        atomicMin(bits + labels[other] * n_clusters + label, found);
        nearest = FARTHEST;
    };
    visit_squares(points + row * n_columns, points, n_columns, start, stop, note);
}
