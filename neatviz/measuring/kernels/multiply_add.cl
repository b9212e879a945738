// The peak rate of arithmetic: each work-item makes STEPS multiply-adds on each of CHAINS vectors of WIDTH
// floats, and hardly touches memory. The chains are independent, so that none waits for its last result.

#define JOINED(name, width) name##width
#define WIDE(name, width) JOINED(name, width)

__kernel void multiply_add(__global const float *a, __global float *c, const float factor)
{
    const size_t i = get_global_id(0);
    const WIDE(float, WIDTH) given = WIDE(vload, WIDTH)(i, a);
    WIDE(float, WIDTH) chains[CHAINS], sum = 0.0f;
    #pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        chains[chain] = given + (float)chain;
    #pragma unroll 16
    for (int step = 0; step < STEPS; step++) {
        #pragma unroll
        for (int chain = 0; chain < CHAINS; chain++)
            chains[chain] = chains[chain] * factor + given;
    }
    #pragma unroll
    for (int chain = 0; chain < CHAINS; chain++)
        sum += chains[chain];
    WIDE(vstore, WIDTH)(sum, i, c);
}
