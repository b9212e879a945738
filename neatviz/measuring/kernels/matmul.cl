// c = a b, for row-major matrices of any size: a is [rows, inner], and b is [inner, columns].
//
// A work-group of GROUP_X by GROUP_Y items makes one tile of c. It walks along `inner`, DEPTH at a time, and
// first copies those parts of a and b into local memory, so that its speed depends little on the caches.
// Each item keeps ROWS rows of WIDTH sums in registers.

#define JOINED(name, width) name##width
#define WIDE(name, width) JOINED(name, width)
#define floats WIDE(float, WIDTH)
#define load WIDE(vload, WIDTH)
#define store WIDE(vstore, WIDTH)
#define TILE_ROWS (GROUP_Y * ROWS)
#define TILE_COLUMNS (GROUP_X * WIDTH)

// WIDTH neighbours in a row. What lies outside the matrix counts as zero.
floats piece(__global const float *matrix, const int rows, const int columns, const int row, const int column)
{
    if (row >= rows || column >= columns)
        return (floats)(0.0f);
    if (column + WIDTH <= columns)
        return load(0, matrix + row * columns + column);
    float values[WIDTH];
    for (int i = 0; i < WIDTH; i++)
        values[i] = column + i < columns ? matrix[row * columns + column + i] : 0.0f;
    return load(0, values);
}

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1)))
void matmul(__global const float *a, __global const float *b, __global float *c,
            const int rows, const int inner, const int columns)
{
    __local float a_tile[TILE_ROWS * DEPTH];
    __local floats b_tile[DEPTH * GROUP_X];
    const int x = get_local_id(0), y = get_local_id(1);
    const int top = get_group_id(1) * TILE_ROWS, left = get_group_id(0) * TILE_COLUMNS;
    const int first_row = top + y * ROWS, column = left + x * WIDTH;
    const bool is_inside = first_row < rows && column < columns;

    floats sums[ROWS];
    #pragma unroll
    for (int r = 0; r < ROWS; r++)
        sums[r] = 0.0f;

    for (int start = 0; start < inner; start += DEPTH) {
        for (int i = y * GROUP_X + x; i < TILE_ROWS * DEPTH / WIDTH; i += GROUP_X * GROUP_Y)
            store(piece(a, rows, inner, top + i * WIDTH / DEPTH, start + i * WIDTH % DEPTH), i, a_tile);
        for (int k = y; k < DEPTH; k += GROUP_Y)
            b_tile[k * GROUP_X + x] = piece(b, inner, columns, start + k, column);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (is_inside) {
            #pragma unroll
            for (int k = 0; k < DEPTH; k++) {
                const floats from_b = b_tile[k * GROUP_X + x];
                #pragma unroll
                for (int r = 0; r < ROWS; r++)
                    sums[r] += a_tile[(y * ROWS + r) * DEPTH + k] * from_b;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int r = 0; r < ROWS; r++) {
        const int row = first_row + r;
        if (row < rows && column + WIDTH <= columns) {
            store(sums[r], 0, c + row * columns + column);
        } else if (row < rows) {
            float values[WIDTH];
            store(sums[r], 0, values);
            for (int i = 0; column + i < columns; i++)
                c[row * columns + column + i] = values[i];
        }
    }
}
