package dev.gex.conformance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gex.AtomicOp;
import dev.gex.DataType;
import dev.gex.Memory;
import dev.gex.Segment;
import dev.gex.Team;
import dev.gex.Vis;
import dev.gex.runtime.Signals;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.io.TempDir;

class FileSegmentTest {
    @TempDir
    Path folder;

    @OnEveryTransport
    void aReadOnlyFileServesGetsAndRefusesEveryWrite(Transport transport) throws IOException {
        byte[] contents = new byte[200_000];
        new SplittableRandom(1).nextBytes(contents);
        String file = Files.write(folder.resolve("a table"), contents).toString();
        transport.run(3, client -> {
            Team world = client.world();
            Segment segment;
            try (FileChannel channel = FileChannel.open(Path.of(file))) {
                segment = world.rank() == 1
                        ? client.createSegment(
                                Memory.of(channel.map(FileChannel.MapMode.READ_ONLY, 0, contents.length)))
                        : client.createSegment(Path.of(file), false);
            }
            client.endpoint().bind(segment);
            world.publish(client.endpoint());
            Signals signals = Signals.create(world);
            int handler = client.endpoint().register(message -> {});
            Memory local = Memory.allocate(contents.length);
            for (int rank = 0; rank < 3; rank++) {
                int target = rank;
                long there = world.segmentOf(rank).address();
                world.rma().get(rank, there, local, 0, contents.length);
                assertThat(local.asByteBuffer(0, contents.length)).isEqualTo(ByteBuffer.wrap(contents));
                assertThat(world.rma().getValue(rank, there + 8, 8)).isEqualTo(local.getLong(8));
                assertThat(world.segmentOf(rank).isReadOnly()).isTrue();
                List<Runnable> writes = new ArrayList<>(List.of(
                        () -> world.rma().put(target, there, local, 0, 8),
                        () -> world.rma().putNbi(target, there, local, 0, 100_000),
                        () -> world.rma().putValue(target, there, 1, 8),
                        () -> world.am().requestLong(target, handler, local, 0, 8, there),
                        () -> world.atomicDomain(DataType.I64, java.util.EnumSet.of(AtomicOp.FETCH_ADD))
                                .fetchAdd(target, there, 1L),
                        () -> signals.put(target, there, local, 0, 0, there, AtomicOp.SET, 1),
                        () -> segment.memory().putByte(0, (byte) 1)));
                world.segmentOf(rank).mapped().ifPresent(mapped -> writes.add(() -> mapped.putLong(0, 1)));
                writes.forEach(write -> assertThatThrownBy(write::run)
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining("read-only"));
                Memory pair = Memory.allocate(16);
                Vis.Plan plan = world.vis().indexed(rank, new long[] {there + 800, there}, 8, pair, new long[] {0}, 16);
                plan.get();
                assertThat(pair.getLong(0)).isEqualTo(local.getLong(800));
                assertThatThrownBy(plan::put).hasMessageContaining("read-only");
            }
            world.barrier();
        });
    }

    @OnEveryTransport
    void putsToAWritableFileChangeItAndNeighboursMapIt(Transport transport) throws IOException {
        Path path = Files.write(folder.resolve("counts"), new byte[3]);
        String file = path.toString();
        boolean mapped = !"no".equals(transport.settings().get("rma.mapped"));
        transport.run(3, client -> {
            Team world = client.world();
            assertThatThrownBy(() -> client.createSegment(Path.of(file + ".absent"), true))
                    .hasMessageContaining("counts.absent does not exist");
            if (world.rank() == 0) {
                client.endpoint().bind(client.createSegment(Path.of(file), true));
            }
            world.publish(client.endpoint());
            world.rma().putValue(0, world.segmentOf(0).address() + world.rank(), 7 + world.rank(), 1);
            assertThat(world.segmentOf(0).mapped().isPresent())
                    .isEqualTo(mapped && client.neighbourhood().ranks().contains(0));
            world.barrier();
        });
        assertThat(path).hasBinaryContent(new byte[] {7, 8, 9});
    }
}
