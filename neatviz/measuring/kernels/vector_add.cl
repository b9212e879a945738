// c = a + b, with one work-item (thread) for each element. The last work-group may reach past the end.
__kernel void vector_add(__global const float *a, __global const float *b, __global float *c, const int count)
{
    const size_t i = get_global_id(0);
    if (i < (size_t)count)
        c[i] = a[i] + b[i];
}
