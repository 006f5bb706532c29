/* The MPI side of CollectiveProbe. The arguments are sizes in bytes. It prints the median nanoseconds of each call. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALL_REDUCE, BROADCAST, ALL_GATHER, ALL_TO_ALL, KINDS };
enum { ROUNDS = 5 };

static const char *const NAMES[KINDS] = {"allReduce", "broadcast", "allGather", "allToAll"};

static double time_calls(int kind, int calls, double *source, double *destination, int count) {
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Barrier(world);
    double start = MPI_Wtime();
    for (int left = calls; left > 0; left--) {
        if (kind == ALL_REDUCE) {
            MPI_Allreduce(source, destination, count, MPI_DOUBLE, MPI_SUM, world);
        } else if (kind == BROADCAST) {
            MPI_Bcast(source, count, MPI_DOUBLE, 0, world);
        } else if (kind == ALL_GATHER) {
            MPI_Allgather(source, count, MPI_DOUBLE, destination, count, MPI_DOUBLE, world);
        } else {
            MPI_Alltoall(source, count, MPI_DOUBLE, destination, count, MPI_DOUBLE, world);
        }
    }
    MPI_Barrier(world);
    return (MPI_Wtime() - start) * 1e9 / calls;
}

/* The first round is a warm-up. The others are kept in order by insertion. */
static double median_time(int kind, int calls, double *source, double *destination, int count) {
    double sorted[ROUNDS];
    time_calls(kind, calls, source, destination, count);
    for (int round = 0; round < ROUNDS; round++) {
        double nanos = time_calls(kind, calls, source, destination, count);
        int place = round;
        for (; place > 0 && sorted[place - 1] > nanos; place--) {
            sorted[place] = sorted[place - 1];
        }
        sorted[place] = nanos;
    }
    return sorted[ROUNDS / 2];
}

int main(int argc, char **argv) {
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int arg = 1; arg < argc; arg++) {
        int bytes = atoi(argv[arg]);
        int count = bytes / sizeof(double);
        int calls = (bytes < (1 << 26) / 3000 ? 3000 : (1 << 26) / bytes) * 2 / size / (size - 1);
        size_t length = (size_t)count * size;
        double *both = malloc(2 * length * sizeof(double));
        for (size_t i = 0; i < 2 * length; i++) {
            both[i] = 1;
        }
        for (int kind = 0; kind < KINDS; kind++) {
            double nanos = median_time(kind, calls < 2 ? 2 : calls, both, both + length, count);
            if (rank == 0) {
                printf("result\t%s %d\t%f\n", NAMES[kind], bytes, nanos);
            }
        }
        free(both);
    }
    return MPI_Finalize();
}
