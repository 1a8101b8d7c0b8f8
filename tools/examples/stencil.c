/* Jacobi relaxation on a two-dimensional grid of ranks. Each step exchanges four edges, and each row of ranks sums its
 * change over a communicator of its own. Usage: stencil [POINTS_PER_EDGE [STEPS]] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { WEST, EAST, SOUTH, NORTH, SIDES };

/* The index of the k-th point along a side, `depth` points in from the ghost layer. */
static int edge_point(int n, int side, int k, int depth) {
  const int across = side == WEST || side == SOUTH ? depth : n + 1 - depth;
  return side == WEST || side == EAST ? (k + 1) * (n + 2) + across : across * (n + 2) + k + 1;
}

static void exchange(double* grid, int n, const int peers[SIDES], double* out, double* in) {
  MPI_Request requests[2 * SIDES];
  int count = 0;
  for (int side = 0; side < SIDES; ++side) {
    if (peers[side] < 0) continue;
    for (int k = 0; k < n; ++k) out[side * n + k] = grid[edge_point(n, side, k, 1)];
    MPI_Irecv(in + side * n, n, MPI_DOUBLE, peers[side], side ^ 1, MPI_COMM_WORLD, &requests[count++]);
    MPI_Isend(out + side * n, n, MPI_DOUBLE, peers[side], side, MPI_COMM_WORLD, &requests[count++]);
  }
  MPI_Status statuses[2 * SIDES];
  MPI_Waitall(count, requests, statuses);
  for (int side = 0; side < SIDES; ++side) {
    for (int k = 0; peers[side] >= 0 && k < n; ++k) grid[edge_point(n, side, k, 0)] = in[side * n + k];
  }
}

static double relax(const double* from, double* to, int n) {
  double change = 0;
  for (int y = 1; y <= n; ++y) {
    for (int i = y * (n + 2) + 1; i <= y * (n + 2) + n; ++i) {
      to[i] = (from[i - 1] + from[i + 1] + from[i - n - 2] + from[i + n + 2] + 1) / 4;
      change += fabs(to[i] - from[i]);
    }
  }
  return change;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int n = argc > 1 ? atoi(argv[1]) : 200;
  const int steps = argc > 2 ? atoi(argv[2]) : 100;
  int rank, ranks, dims[2] = {0, 0};
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, dims);
  const int x = rank % dims[0], y = rank / dims[0];
  const int peers[SIDES] = {x > 0 ? rank - 1 : -1, x + 1 < dims[0] ? rank + 1 : -1, y > 0 ? rank - dims[0] : -1,
                            y + 1 < dims[1] ? rank + dims[0] : -1};
  MPI_Comm row;
  MPI_Comm_split(MPI_COMM_WORLD, y, x, &row);

  const size_t points = (size_t)(n + 2) * (n + 2);
  double* grids = calloc(2 * points + 2 * SIDES * n, sizeof(double));
  double* edges = grids + 2 * points;
  double row_change = 0, largest = 0;
  for (int step = 0; step < steps; ++step) {
    double* now = grids + step % 2 * points;
    exchange(now, n, peers, edges, edges + SIDES * n);
    const double change = relax(now, grids + (step + 1) % 2 * points, n);
    MPI_Allreduce(&change, &row_change, 1, MPI_DOUBLE, MPI_SUM, row);
  }
  MPI_Reduce(&row_change, &largest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("%d x %d ranks, %d steps: largest change of a row %.6g\n", dims[0], dims[1], steps, largest);

  free(grids);
  MPI_Comm_free(&row);
  MPI_Finalize();
  return 0;
}
