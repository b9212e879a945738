// The peak bandwidth of memory: each work-item sums READS vectors of WIDTH floats from each array, and writes
// one. A work-group reads one unbroken stretch, with neighbouring items at neighbouring addresses.

#define JOINED(name, width) name##width
#define WIDE(name, width) JOINED(name, width)
#define floats WIDE(float, WIDTH)

__kernel void read_memory(__global const floats *a, __global const floats *b, __global floats *c)
{
    const size_t first = get_group_id(0) * get_local_size(0) * READS + get_local_id(0);
    floats sum = 0.0f;
    #pragma unroll
    for (int read = 0; read < READS; read++)
        sum += a[first + read * get_local_size(0)] + b[first + read * get_local_size(0)];
    c[get_global_id(0)] = sum;
}
