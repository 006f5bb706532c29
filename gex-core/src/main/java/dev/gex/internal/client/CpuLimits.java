package dev.gex.internal.client;

import dev.gex.internal.memory.Cgroups;
import dev.gex.internal.memory.Cgroups.Cgroup;
import dev.gex.internal.progress.CpuShare;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;

/**
 * The processors that one rank may use. A rank's own count says little: {@code mpirun} gives each rank one core, which is
 * plenty, and a quota may be shared by all of them. So the ranks of a host compare their limits at start-up.
 *
 * @param cores the cores in its affinity mask
 * @param quota the cores' worth of time that its tightest cgroup allows, which may be infinite
 * @param cgroup names that cgroup, alike for all its members
 */
record CpuLimits(BitSet cores, double quota, String cgroup) {
    /** Reads the calling thread's limits from the file system at {@code root}. */
    static CpuLimits read(Path root) {
        BitSet cores = new BitSet();
        String mask = Cgroups.field(root.resolve("proc/thread-self/status"), "Cpus_allowed:");
        if (mask.isEmpty()) {
            cores.set(0, Runtime.getRuntime().availableProcessors());
        } else {
            BigInteger bits = new BigInteger(mask.replace(",", ""), 16);
            for (int core = 0; core < bits.bitLength(); core++) {
                cores.set(core, bits.testBit(core));
            }
        }
        double least = Double.POSITIVE_INFINITY;
        String tightest = "";
        for (Cgroup group : Cgroups.of(root, "cpu")) {
            double quota = quotaOf(group);
            if (quota < least) {
                least = quota;
                tightest = group.folder().toString();
            }
        }
        return new CpuLimits(cores, least, tightest);
    }

    static CpuLimits readFrom(Note.Reader note) {
        return new CpuLimits(BitSet.valueOf(note.bytes()), Double.longBitsToDouble(note.number()), note.text());
    }

    void writeTo(Note note) {
        note.add(cores.toByteArray()).add(Double.doubleToLongBits(quota)).add(cgroup);
    }

    /** Returns this rank's share, given the limits of every rank on its host, its own included. */
    CpuShare shareAmong(List<CpuLimits> host) {
        BitSet contested = new BitSet();
        int rivals = 0;
        int inCgroup = 0;
        for (CpuLimits other : host) {
            if (other.cores.intersects(cores)) {
                contested.or(other.cores);
                rivals++;
            }
            inCgroup += other.cgroup.equals(cgroup) ? 1 : 0;
        }
        return new CpuShare(Math.min(cores.cardinality(), contested.cardinality() / (double) rivals), quota / inCgroup);
    }

    private static double quotaOf(Cgroup group) {
        Path folder = group.folder();
        String both = group.unified()
                ? Cgroups.field(folder.resolve("cpu.max"), "")
                : Cgroups.field(folder.resolve("cpu.cfs_quota_us"), "") + " "
                        + Cgroups.field(folder.resolve("cpu.cfs_period_us"), "");
        String[] numbers = both.split(" ", -1);
        long quota = Cgroups.number(numbers[0]);
        long period = Cgroups.number(numbers[numbers.length - 1]);
        return quota > 0 && period > 0 ? quota / (double) period : Double.POSITIVE_INFINITY;
    }
}
