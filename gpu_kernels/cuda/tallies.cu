// Sums by cluster, with float64 atomics. The values lie on a grid that makes every sum exact, so
// the order does not matter. Where the cells are few, all threads would queue for them; then each
// block sums in a copy of its own in shared memory, and adds that to the result once.

extern __shared__ double private_cells[];

class Tally {
    double* cells;
    int n_private;  // all the cells, or none

public:
    __device__ Tally(double* cells, int n_private) : cells(cells), n_private(n_private) {
        for (int i = threadIdx.x; i < n_private; i += THREADS) private_cells[i] = 0;
        __syncthreads();
    }

    __device__ void add(Index cell, double amount) const {
        if (n_private) atomicAdd(private_cells + cell, amount);
        else atomicAdd(cells + cell, amount);
    }

    __device__ void finish() const {
        __syncthreads();
        for (int i = threadIdx.x; i < n_private; i += THREADS)
            if (private_cells[i] != 0) atomicAdd(cells + i, private_cells[i]);
    }
};

// One thread for each row, so a row that stays costs only its two labels. Neighbouring threads
// begin at different variables, which keeps them out of each other's cells.
template <class Code>
__global__ void __launch_bounds__(THREADS) move(
    Index first_block, const Code* __restrict__ codes, Index n_rows, Index n_variables,
    const int* __restrict__ offsets, const double* __restrict__ weights,
    const int* __restrict__ before, const int* __restrict__ after, Index n_bins, Index span,
    Index n_private, double* counts) {
    const Tally tally(counts, n_private);
    const Index start = (first_block + blockIdx.x) * span, stop = least(start + span, n_rows);
    for (Index row = start + threadIdx.x; row < stop; row += THREADS) {
        const int from = before[row], to = after[row];
        if (from == to) continue;
        const double weight = weights[row];
        int variable = threadIdx.x % unsigned(n_variables);
#pragma unroll 1
        for (int step = 0; step < int(n_variables); ++step) {
            const int bin = offsets[variable] + codes[row * n_variables + variable];
            tally.add(to * n_bins + bin, weight);
            if (from >= 0) tally.add(from * n_bins + bin, -weight);
            if (++variable == int(n_variables)) variable = 0;
        }
    }
    tally.finish();
}

// One thread for each value, so reads are coalesced at any number of columns.
__global__ void __launch_bounds__(THREADS) sum_rows(
    Index first_block, const double* __restrict__ rows, Index n_rows, Index n_columns,
    const int* __restrict__ labels, Index span, Index n_private, double* sums) {
    const Tally tally(sums, n_private);
    const Index start = (first_block + blockIdx.x) * span;
    const Index stop = least(start + span, n_rows * n_columns);
    for (Index i = start + threadIdx.x; i < stop; i += THREADS)
        if (rows[i] != 0) tally.add(labels[i / n_columns] * n_columns + i % n_columns, rows[i]);
    tally.finish();
}
