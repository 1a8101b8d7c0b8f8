/* As a shared library, it stands in for an MPI that the recorder was not built for. */
int PMPI_Init_thread(void) { return 0; }
int PMPI_Init(void) { return 0; }
int MPI_Init(void) { return 0; }
