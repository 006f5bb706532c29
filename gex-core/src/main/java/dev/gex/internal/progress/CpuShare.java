package dev.gex.internal.progress;

/**
 * One rank's share of its host's processors, if they are divided evenly.
 *
 * @param cores the cores that it and the ranks that compete with it may run on, divided by the number of those ranks
 * @param quota the same for the cores' worth of time that its cgroup allows, which may be infinite
 */
public record CpuShare(double cores, double quota) {
    /** Says whether a rank that spins could keep out the rank that it waits for. */
    public boolean lacksCores() {
        return cores < 1;
    }

    /** Says whether ranks that spin would use up their quota, and be stopped for the rest of its period. */
    public boolean lacksQuota() {
        return quota < Math.min(1, cores);
    }

    /** Returns how many threads the rank can keep running. */
    public double usable() {
        return Math.min(cores, quota);
    }
}
