import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.PeerFailedException;
import dev.gex.ReduceOp;
import dev.gex.Team;
import java.time.Duration;
import java.util.Arrays;

/** A rank of a job that joins by address. Unless the scenario is "steady", rank 0 dies or its link is cut. */
public class Joined {
    public static void main(String[] args) throws Exception {
        try (Client client = Gex.init("JOINED")) {
            Team team = client.world();
            long when = team.collectives().broadcast(0, System.currentTimeMillis() + 500);
            if (!args[0].equals("steady")) {
                if (team.rank() == 0) {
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
