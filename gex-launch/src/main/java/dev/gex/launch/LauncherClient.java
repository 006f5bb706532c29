package dev.gex.launch;

/** What PMI and PMIx have in common. One thread calls at a time, except that any may {@link #abort}. */
interface LauncherClient {
    int rank();

    int size();

    /** Publishes this rank's value under a key that it has not used before. */
    void put(String key, byte[] value);

    /** Waits for every rank, and makes what they have put readable. */
    void barrier();

    /** Reads what {@code owner} put before the last barrier. */
    byte[] get(int owner, String key);

    /** Asks the launcher to end every process of the job. */
    void abort(int status);

    /** Says, as the process ends, that it has left the job in good order. */
    void leaveNormally();

    /**
     * Ends the job as the process ends, so that no other rank goes on waiting for it. Slurm would leave them waiting,
     * and Hydra would kill them and might call that a success.
     */
    default void leaveAbnormally() {
        if (size() > 1) {
            System.err.println("rank " + rank() + ": the process ended without closing its client, so the job ends");
            abort(1);
        }
    }
}
