package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import dev.gex.runtime.Codec;
import dev.gex.runtime.Codecs;
import dev.gex.window.Mutexes;
import dev.gex.window.Window;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gex as a guest in a JVM that outlives it, or that lays objects out in another way. */
class EmbeddingTest {

    @ParameterizedTest
    @ValueSource(strings = {"smp", "udp", "ofi"})
    @Execution(CONCURRENT)
    void closedClientsKeepNoThreadAndNoClassLoader(String conduit, @TempDir Path folder) {
        Transport.named(conduit);
        Outcome outcome = Commands.run(Commands.java(List.of(Container.class.getName(), conduit, folder.toString())));
        assertThat(outcome.out()).as(outcome.err()).isEqualToIgnoringNewLines("loader kept: false, threads: []");
    }

    @Test
    @Execution(CONCURRENT)
    void volatileLongsWorkWithCompactObjectHeaders() {
        assumeTrue(Runtime.version().feature() >= 25, "this needs JDK 25");
        Outcome outcome =
                Commands.run(Commands.java(List.of("-XX:+UseCompactObjectHeaders", VolatileLongs.class.getName())));
        assertThat(outcome.status()).as(outcome.err()).isZero();
    }

    /** Loads Gex in a loader of its own, uses it on threads that live on, and drops the loader. */
    public static final class Container {
        private Container() {}

        public static void main(String[] args) throws Exception {
            ExecutorService pool = Executors.newSingleThreadExecutor();
            pool.submit(() -> {}).get();
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            Reference<ClassLoader> loader = deploy(args, pool);
            List<String> threads = List.of("none yet");
            for (int look = 0; look < 100 && !(loader.refersTo(null) && threads.isEmpty()); look++) {
                System.gc();
                Thread.sleep(50);
                threads = Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !before.contains(thread))
                        .map(Thread::getName)
                        .toList();
            }
            System.out.println("loader kept: " + !loader.refersTo(null) + ", threads: " + threads);
            pool.shutdown();
        }

        private static Reference<ClassLoader> deploy(String[] args, ExecutorService pool) throws Exception {
            List<URL> path = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(":", -1)) {
                path.add(Path.of(entry).toUri().toURL());
            }
            try (URLClassLoader loader =
                    new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                loader.loadClass(Guest.class.getName())
                        .getMethod("run", String[].class, ExecutorService.class)
                        .invoke(null, args, pool);
                return new WeakReference<>(loader);
            }
        }
    }

    /** What runs in that loader. */
    public static final class Guest {
        /** Making its codec compares types and components. */
        record Chain(String name, Chain next) {}

        private Guest() {}

        public static void run(String[] args, ExecutorService pool) {
            Gex.Builder builder = Gex.builder().conduit(args[0]);
            if (args[0].equals("smp")) {
                builder.set("smp.directory", args[1]);
            } else {
                builder.set("use.shm", "no").set("ofi.provider", "tcp;ofi_rxm");
            }
            builder.run(2, client -> {
                Team world = client.world();
                int other = 1 - world.rank();
                client.endpoint().bind(client.createSegment(Memory.allocate(1 << 20)));
                world.publish(client.endpoint());
                world.split(0, 0).orElseThrow().destroy();
                Mutexes mutexes = Mutexes.create(world, 1);
                mutexes.lock(0, 0);
                mutexes.unlock(0, 0);
                Window.allocate(world, 64).accumulate(other, 0, new long[] {1}, 1);
                pool.submit(() -> {
                            world.rma()
                                    .putNbi(
                                            other,
                                            world.segmentOf(other).address(),
                                            Memory.allocate(1 << 20),
                                            0,
                                            1 << 20);
                            client.awaitNbi();
                        })
                        .get();
                world.barrier();
            });
            Codecs.standard().with(Chain.class, "name", Codec.of(String.class)).of(Chain.class);
        }
    }

    /** Uses each aligned long of arrays whose elements are narrower. */
    public static final class VolatileLongs {
        private VolatileLongs() {}

        public static void main(String[] args) {
            for (Memory memory :
                    List.of(Memory.of(new byte[128]), Memory.of(new int[32]), Memory.of(ByteBuffer.allocate(128)))) {
                for (long offset = 0; offset < 128; offset += 8) {
                    memory.slice(offset, 8).putLongVolatile(0, ~offset);
                    assertThat(memory.getLongVolatile(offset))
                            .isEqualTo(~offset)
                            .isEqualTo(memory.getLong(offset));
                }
                assertThat(catchThrowable(() -> memory.getLongVolatile(2))).hasMessageContaining("not aligned");
            }
        }
    }
}
