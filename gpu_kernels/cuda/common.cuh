// What every kernel file starts with. `kernels.py` puts it there and defines the sizes that host
// and device share: THREADS, TILE_BYTES and the others in its OPTIONS.
//
// Grids have one dimension, and a job may be cut into several launches. So the first parameter
// of every kernel is the number of the launch's first block. Every scalar parameter is an Index.

using Index = long long;

// As many values as one instruction can load.
template <class Value>
struct alignas(16) Vector {
    static constexpr int SIZE = 16 / sizeof(Value);
    Value at[SIZE];
};

__device__ inline Index least(Index a, Index b) { return a < b ? a : b; }
