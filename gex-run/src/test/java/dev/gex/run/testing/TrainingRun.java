package dev.gex.run.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.Memory;
import dev.gex.ReduceOp;
import dev.gex.Team;
import dev.gex.run.Gexrun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Loads the classes that ranks and launchers commonly use, so that they go into the archive of {@link ChildJvm}. */
final class TrainingRun {
    private TrainingRun() {}

    /** The only argument is a folder to write in. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Gex.builder().conduit("smp").run(2, TrainingRun::communicate);
        for (String network : List.of("udp", "ofi")) {
            try {
                Gex.builder().conduit(network).set("use.shm", "no").run(2, TrainingRun::communicate);
            } catch (GexException unavailable) {
                // The tests of that conduit report this, and the others can do without its classes.
                System.out.println(unavailable);
            }
        }
        Path source = Files.writeString(Path.of(args[0], "Hello.java"), """
                class Hello {
                    public static void main(String[] args) {
                        java.util.List.of(args).forEach(name -> System.out.println("hello " + name));
                    }
                }
                """);
        Gexrun.main(new String[] {source.toString()});
    }

    private static void communicate(Client client) {
        Team world = client.world();
        int other = 1 - world.rank();
        int ignore = client.endpoint().register(message -> {});
        Memory mine = world.attach(4096).memory();
        world.am().requestMedium(other, ignore, mine, 0, 8);
        world.rma().put(other, world.segmentOf(other).address() + 8, mine, 0, 8);
        world.rma().getValue(other, world.segmentOf(other).address(), 8);
        world.split(0, 0).orElseThrow().barrier();
        assertThat(world.collectives().allReduce(1L, ReduceOp.ADD)).isEqualTo(2);
        assertThat(List.of(other)).containsExactly(other);
        assertThatThrownBy(() -> world.am().requestShort(2, ignore)).hasMessageContaining("rank 2");
    }
}
