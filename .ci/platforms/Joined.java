import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import java.time.Duration;
import java.util.Arrays;

/**
 * A rank of a job that joins by address. Unless the scenario is "steady", rank 0 dies, its link is cut, or a firewall
 * rejects it.
 */
public class Joined {
    /** Resets the connections that exist and refuses new ones, in both directions. */
    static final String FIREWALL = """
            add table ip wall
            add chain ip wall in { type filter hook input priority 0; }
            add rule ip wall in iifname wire meta l4proto tcp tcp flags & rst == 0 reject with tcp reset
            add rule ip wall in iifname wire meta l4proto udp reject
            add chain ip wall out { type filter hook output priority 0; }
            add rule ip wall out oifname wire meta l4proto tcp tcp flags & rst == 0 reject with tcp reset
            add rule ip wall out oifname wire meta l4proto udp drop
            """;

    public static void main(String[] args) throws Exception {
        try (Client client = Gex.init("JOINED")) {
            Team team = client.world();
            long when = team.collectives().broadcast(0, System.currentTimeMillis() + 500);
            if (!args[0].equals("steady")) {
                if (team.rank() == 0 && args[0].equals("reject")) {
                    client.pollUntil(() -> System.currentTimeMillis() >= when);
                    new ProcessBuilder("nft", FIREWALL).inheritIO().start().waitFor();
                } else if (team.rank() == 0) {
                    client.pollUntil(() -> System.currentTimeMillis() >= when);
                    if (args[0].equals("cut")) {
                        new ProcessBuilder("ip", "link", "set", "wire", "down").start().waitFor();
                        Thread.sleep(6000);
                    }
                    Runtime.getRuntime().halt(9);
                }
                try {
                    client.pollUntil(() -> false, Duration.ofMinutes(1));
                } catch (PeerFailedException e) {
                    long millis = System.currentTimeMillis() - when;
                    System.out.printf("%s: rank %d noticed after %d ms%n", args[0], team.rank(), millis);
                    team = team.shrink();
                }
            }
            long[] ones = new long[100_000];
            Arrays.fill(ones, 1);
            team.collectives().allReduce(ones, ReduceOp.ADD);
            System.out.printf(
                    "%d ranks, %d in this neighbourhood%n",
                    Arrays.stream(ones).min().orElseThrow(),
                    client.neighbourhood().ranks().size());
        }
    }
}
