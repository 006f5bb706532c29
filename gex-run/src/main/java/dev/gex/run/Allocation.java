package dev.gex.run;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The hosts and slots that a scheduler has granted to the job that gexrun runs in. */
final class Allocation {
    /** Slurm writes "4(x3)" for three hosts with four each. */
    private static final Pattern REPEATED_COUNT = Pattern.compile("(\\d{1,9})(?:\\(x(\\d{1,6})\\))?");

    private final Map<String, String> variables;

    private Allocation(Map<String, String> variables) {
        this.variables = variables;
    }

    static HostList hosts(Map<String, String> variables) {
        return new Allocation(variables).read();
    }

    private HostList read() {
        if (has("SLURM_JOB_NODELIST") || has("SLURM_NODELIST")) {
            return ofSlurm();
        }
        for (String name : List.of("PBS_NODEFILE", "PE_HOSTFILE", "LSB_MCPU_HOSTS", "LSB_DJOB_HOSTFILE", "LSB_HOSTS")) {
            if (has(name)) {
                return name.endsWith("FILE") ? HostList.read(get(name)) : HostList.parse(get(name), name);
            }
        }
        throw new UsageException(
                "--allocation needs a job of Slurm, PBS, Grid Engine or LSF, but none of SLURM_JOB_NODELIST,"
                        + " PBS_NODEFILE, PE_HOSTFILE and LSB_MCPU_HOSTS is set");
    }

    /** A heterogeneous job has a set of variables for each of its parts. */
    private HostList ofSlurm() {
        List<String> entries = new ArrayList<>();
        for (int part = 0; has("SLURM_JOB_NODELIST_HET_GROUP_" + part); part++) {
            entries.addAll(slurmEntries("_HET_GROUP_" + part));
        }
        return HostList.parse(String.join("\n", entries.isEmpty() ? slurmEntries("") : entries), "SLURM_JOB_NODELIST");
    }

    private List<String> slurmEntries(String suffix) {
        String nodes = firstSet("SLURM_JOB_NODELIST" + suffix, "SLURM_NODELIST");
        String tasks = firstSet("SLURM_TASKS_PER_NODE" + suffix, "SLURM_JOB_CPUS_PER_NODE" + suffix);
        List<String> names = HostList.parse(get(nodes), nodes).names();
        if (!has(tasks)) {
            return names;
        }
        List<String> counts = new ArrayList<>();
        for (String item : get(tasks).split(",", -1)) {
            Matcher matcher = REPEATED_COUNT.matcher(item);
            if (!matcher.matches()) {
                throw new UsageException(
                        "%s has '%s', where a count such as 4 or 4(x3) belongs".formatted(tasks, item));
            }
            int times = matcher.group(2) == null ? 1 : Integer.parseInt(matcher.group(2));
            if (counts.size() <= names.size()) {
                counts.addAll(Collections.nCopies(times, matcher.group(1)));
            }
        }
        if (counts.size() != names.size()) {
            throw new UsageException(
                    "%s=%s is not a count for each of the %d hosts of %s; run gexrun outside srun, or unset it"
                            .formatted(tasks, get(tasks), names.size(), nodes));
        }
        List<String> entries = new ArrayList<>();
        for (int i = 0; i < names.size(); i++) {
            entries.add(names.get(i) + " slots=" + counts.get(i));
        }
        return entries;
    }

    private String firstSet(String name, String otherwise) {
        return has(name) ? name : otherwise;
    }

    private boolean has(String name) {
        return !get(name).isEmpty();
    }

    private String get(String name) {
        return variables.getOrDefault(name, "").strip();
    }
}
