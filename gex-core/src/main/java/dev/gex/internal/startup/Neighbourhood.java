package dev.gex.internal.startup;

import dev.gex.GexException;
import dev.gex.internal.group.Topology;
import dev.gex.internal.setup.SetupMessage;
import dev.gex.internal.shm.InboxLayout;
import dev.gex.internal.shm.JvmMemory;
import dev.gex.internal.shm.ShmConduit;
import dev.gex.spi.Bootstrap;
import dev.gex.spi.Providers;
import dev.gex.spi.Setting;
import dev.gex.spi.Setting.UseShm;
import dev.gex.spi.Settings;
import dev.gex.spi.SharedMemory;
import dev.gex.spi.SharedMemory.Region;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The ranks that this one shares memory with. A rank that shares with none is a neighbourhood of one, with a private
 * inbox for the messages that it sends to itself.
 */
record Neighbourhood(Topology topology, SharedMemory memory, ShmConduit shm) {
    /**
     * Forms the neighbourhoods, collectively.
     *
     * @param cores how many the ranks on this host have together
     * @param jvmMemory the job's memory if its ranks are threads of this JVM
     */
    static Neighbourhood form(
            Bootstrap bootstrap, Settings settings, List<String> hosts, int cores, @Nullable JvmMemory jvmMemory) {
        return new Formation(bootstrap, settings, hosts, cores, jvmMemory).run();
    }

    private static final class Formation {
        private final Bootstrap bootstrap;
        private final Settings settings;
        private final List<String> hosts;
        private final @Nullable JvmMemory jvmMemory;
        private final int cores;
        private final int rank;
        private final boolean namedSmp;
        private final boolean required;
        private final List<Region> regions = new ArrayList<>();
        private SharedMemory memory = new JvmMemory();
        private String problem = "";

        Formation(
                Bootstrap bootstrap, Settings settings, List<String> hosts, int cores, @Nullable JvmMemory jvmMemory) {
            this.bootstrap = bootstrap;
            this.settings = settings;
            this.hosts = hosts;
            this.cores = cores;
            this.jvmMemory = jvmMemory;
            this.rank = bootstrap.rank();
            this.namedSmp = settings.get(Setting.CONDUIT).equals("smp");
            this.required = namedSmp || settings.get(Setting.USE_SHM) == UseShm.ONLY;
        }

        Neighbourhood run() {
            Topology planned = plan();
            if (required && planned.neighbourhoodCount() > 1) {
                throw refusal(
                        planned.hostCount() > 1
                                ? "the ranks are on " + planned.hostCount() + " hosts"
                                : settings.get(Setting.USE_SHM) == UseShm.NO
                                        ? "GEX_USE_SHM is no"
                                        : "GEX_NEIGHBOURHOOD_SIZE is " + settings.get(Setting.NEIGHBOURHOOD_SIZE));
            }
            if (planned.neighbourhoodCount() == planned.size()) {
                return alone(planned);
            }
            try {
                return share(planned, false);
            } catch (RuntimeException e) {
                releaseRegions();
                throw e;
            }
        }

        private Topology plan() {
            long limit = settings.get(Setting.USE_SHM) == UseShm.NO ? 1 : settings.get(Setting.NEIGHBOURHOOD_SIZE);
            Map<String, Integer> seen = new HashMap<>();
            List<String> keys = new ArrayList<>();
            for (String host : hosts) {
                int place = seen.merge(host, 1, Integer::sum) - 1;
                keys.add(host + "/" + (limit == 0 ? 0 : place / limit));
            }
            return new Topology(hosts, keys);
        }

        private Neighbourhood share(Topology planned, boolean retry) {
            int[] members = planned.neighbours(rank);
            InboxLayout layout = layoutFor(members.length);
            Region mine = members.length == 1 ? null : attempt(() -> create(layout, retry));
            List<byte[]> handles = bootstrap.allGather(mine == null ? new byte[0] : mine.handle());
            List<Region> inboxes = new ArrayList<>();
            for (int member : members) {
                if (mine != null && problem.isEmpty() && handles.get(member).length > 0) {
                    inboxes.add(member == rank ? mine : attempt(() -> open(handles.get(member))));
                }
            }
            List<SetupMessage.Reader> reports = SetupMessage.readers(
                    bootstrap.allGather(new SetupMessage().add(problem).toBytes()));
            Map<Integer, String> broken = new TreeMap<>();
            for (int other = 0; other < reports.size(); other++) {
                String report = reports.get(other).text();
                if (!report.isEmpty()) {
                    broken.putIfAbsent(planned.neighbourhoodOf(other), "on rank " + other + ", " + report);
                }
            }
            if (!broken.isEmpty() && !retry) {
                releaseRegions();
                problem = "";
                return share(planned, true);
            }
            Topology actual = broken.isEmpty() ? planned : dissolve(planned, broken);
            if (mine == null || broken.containsKey(planned.neighbourhoodOf(rank))) {
                releaseRegions();
                return alone(actual);
            }
            mine.seal();
            return new Neighbourhood(
                    actual,
                    memory,
                    new ShmConduit(layout, memory, members, Arrays.binarySearch(members, rank), inboxes));
        }

        /** Has the ranks of any neighbourhood that could not be set up use the network instead, if that is allowed. */
        private Topology dissolve(Topology planned, Map<Integer, String> broken) {
            String cause = broken.values().iterator().next();
            if (required) {
                throw refusal(cause);
            }
            if (rank == 0) {
                LoggerFactory.getLogger(Neighbourhood.class)
                        .warn("Shared memory cannot be set up, so the ranks concerned use the network: {}", cause);
            }
            List<Integer> keys = IntStream.range(0, planned.size())
                    .map(other -> broken.containsKey(planned.neighbourhoodOf(other))
                            ? ~other
                            : planned.neighbourhoodOf(other))
                    .boxed()
                    .toList();
            return new Topology(hosts, keys);
        }

        private Neighbourhood alone(Topology topology) {
            SharedMemory own = new JvmMemory();
            InboxLayout layout = layoutFor(1);
            Region region = own.create(layout.size(), false);
            return new Neighbourhood(topology, own, new ShmConduit(layout, own, new int[] {rank}, 0, List.of(region)));
        }

        private Region create(InboxLayout layout, boolean retry) {
            memory = jvmMemory != null && !namedSmp
                    ? jvmMemory
                    : Providers.of(SharedMemory.class).stream()
                            .findFirst()
                            .orElseThrow(() -> new GexException("dev.gex:conduit-smp is not on the class path"))
                            .configure(settings, retry);
            Region region = memory.create(layout.size(), false);
            regions.add(region);
            return region;
        }

        private Region open(byte[] handle) {
            Region region = memory.open(handle);
            regions.add(region);
            return region;
        }

        private @Nullable Region attempt(Supplier<Region> action) {
            try {
                return action.get();
            } catch (GexException e) {
                problem = String.valueOf(e.getMessage());
            } catch (RuntimeException | LinkageError | ServiceConfigurationError e) {
                problem = e.toString();
            }
            return null;
        }

        private void releaseRegions() {
            regions.forEach(Region::release);
            regions.clear();
        }

        private InboxLayout layoutFor(int members) {
            return InboxLayout.of(members, cores, settings.get(Setting.QUEUE_SIZE));
        }

        private GexException refusal(String cause) {
            return new GexException("Gex.init: %s needs all ranks to share memory, but %s"
                    .formatted(namedSmp ? "the smp conduit" : "GEX_USE_SHM=only", cause));
        }
    }
}
