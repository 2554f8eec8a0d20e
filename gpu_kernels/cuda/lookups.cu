// Sums of table look-ups, one for each variable of a coded row.

// One thread for each row and leader. Neighbouring threads read neighbouring entries.
template <class Code>
__global__ void __launch_bounds__(THREADS) lookup(
    Index first_block, const Code* __restrict__ codes, Index n_rows, Index n_variables,
    const int* __restrict__ offsets, const double* __restrict__ table, Index n_leaders,
    double* __restrict__ sums) {
    const Index cell = (first_block + blockIdx.x) * THREADS + threadIdx.x;
    const Index row = cell / n_leaders, leader = cell % n_leaders;
    if (row >= n_rows) return;
    double sum = 0;
    for (int variable = 0; variable < int(n_variables); ++variable) {
        const Index bin = offsets[variable] + codes[row * n_variables + variable];
        sum += table[bin * n_leaders + leader];
    }
    sums[cell] = sum;
}

extern __shared__ Vector<int> staged_slab[];

// The table comes in slabs of bins x WIDTH leaders. A block takes one slab, in shared memory if
// STAGED, and a span of rows. A thread sums a row for all WIDTH leaders in registers. Eight
// neighbouring threads read a bin's vectors in eight different orders, so that at WIDTH 32 they
// never meet in a bank, whatever their codes. With the leader in its low bits, the least sum is
// the first nearest; the slabs compete in the same way through `keys`, sum << 32 | leader.
template <class Code, int WIDTH, bool STAGED>
__global__ void __launch_bounds__(NEAREST_THREADS) nearest(
    Index first_block, const Code* __restrict__ codes, Index n_rows, Index n_variables,
    const int* __restrict__ offsets, const int* __restrict__ slabs, Index n_slabs, Index n_bins,
    Index span, unsigned long long* __restrict__ keys) {
    constexpr int SIZE = Vector<int>::SIZE, VECTORS = WIDTH / SIZE;
    const Index block = first_block + blockIdx.x;
    const Index slab = block % n_slabs, start = block / n_slabs * span;
    auto table = reinterpret_cast<const Vector<int>*>(slabs + slab * n_bins * WIDTH);
    if constexpr (STAGED) {
        for (int i = threadIdx.x; i < n_bins * VECTORS; i += NEAREST_THREADS)
            staged_slab[i] = table[i];
        __syncthreads();
        table = staged_slab;
    }

    const unsigned order = STAGED ? threadIdx.x % VECTORS : 0;
    const Index stop = least(start + span, n_rows);
    for (Index row = start + threadIdx.x; row < stop; row += NEAREST_THREADS) {
        const Code* row_codes = codes + row * n_variables;
        unsigned sums[VECTORS][SIZE] = {};
#pragma unroll 4
        for (int variable = 0; variable < int(n_variables); ++variable) {
            const unsigned bin = offsets[variable] + row_codes[variable];
#pragma unroll
            for (int i = 0; i < VECTORS; ++i) {
                const Vector<int> entries = table[Index(bin) * VECTORS + (i ^ order)];
#pragma unroll
                for (int j = 0; j < SIZE; ++j) sums[i][j] += entries.at[j];
            }
        }
        unsigned best = ~0u;
#pragma unroll
        for (int i = 0; i < VECTORS; ++i)
#pragma unroll
            for (int j = 0; j < SIZE; ++j)
                best = min(best, sums[i][j] * WIDTH + (i ^ order) * SIZE + j);
        const unsigned long long sum = best / WIDTH, leader = slab * WIDTH + best % WIDTH;
        atomicMin(keys + row, sum << 32 | leader);
    }
}
