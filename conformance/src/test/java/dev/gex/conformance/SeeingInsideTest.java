package dev.gex.conformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.Memory;
import dev.gex.Team;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Counters, Flight Recorder events and stall reports, from real processes. */
class SeeingInsideTest {
    private static final int MESSAGES = 2000;
    private static final int PAYLOAD = 10_000;
    private static final int PUT = 1 << 20;

    @Tag("slow")
    @TestFactory
    List<DynamicTest> aJobShowsWhatItSentAndWhomItWaitedFor(@TempDir Path folder) {
        return new SideBySide()
                .start("a late rank", List.of("smp", "udp-loss", "ofi"), transport -> {
                    Path files = Files.createDirectory(folder.resolve(transport.name()));
                    Outcome outcome = Commands.run(SideBySide.gexrun(
                            2,
                            transport.with("stall.report", "200ms"),
                            "--stats",
                            Late.class.getName(),
                            files.toString()));

                    assertThat(outcome.status()).as(outcome.err()).isZero();
                    checkCounters(transport.name(), outcome);
                    checkEvents(files.resolve("jfr"));
                    assertThat(Files.readString(files.resolve("log")))
                            .containsPattern("WARN .* rank 0: barrier: nothing has happened for .* waits for rank 1")
                            .containsPattern(
                                    "WARN .* rank 0: requestMedium: nothing has happened for .* no room at rank 1");
                })
                .tests();
    }

    private static void checkCounters(String transport, Outcome outcome) {
        String path = transport.equals("smp") ? "shm" : "net";
        assertThat(outcome.out())
                .contains(path + ".medium.messages=" + MESSAGES, path + ".medium.bytes=" + MESSAGES * PAYLOAD);
        assertThat(outcome.err())
                .containsPattern("counter +rank 0 +rank 1 +total")
                .containsPattern(path + ".medium.messages +" + MESSAGES + " +0 ")
                .containsPattern(path + ".medium.bytes +" + MESSAGES * PAYLOAD + " +0 ")
                .containsPattern(path + ".put.bytes +" + PUT + " +0 ")
                .containsPattern("full.requests +[1-9]")
                .containsPattern("messages +to 0 +to 1 +total\nfrom 0 +0 +20\\d\\d ")
                .containsPattern("bytes +to 0 +to 1 +total\nfrom 0 +0 +210\\d{5} ");
        if (transport.equals("udp-loss")) {
            assertThat(outcome.err())
                    .containsPattern("udp.retransmits +[1-9]")
                    .containsPattern("udp.dropped.injected +[1-9]");
        } else if (transport.equals("ofi")) {
            assertThat(outcome.err()).containsPattern("ofi.packets.sent +[1-9]");
        }
    }

    private static void checkEvents(Path recording) throws IOException {
        assertThat(RecordingFile.readAllEvents(recording).stream()
                        .filter(event -> event.getEventType().getName().startsWith("dev.gex."))
                        .map(event -> event.getEventType().getName() + " " + event.getString("operation")))
                .contains("dev.gex.Collective barrier", "dev.gex.LongWait barrier", "dev.gex.LongWait requestMedium");
    }

    /** Rank 1 neither polls nor joins in until rank 0 has logged that it waits: in a barrier, and then for room. */
    static final class Late {
        public static void main(String[] args) throws Exception {
            Path log = Path.of(args[0], "log");
            try (Client client = Gex.init("LATE")) {
                Team world = client.world();
                int ignore = client.endpoint().register(message -> {});
                Memory mine = world.attach(PUT).memory();
                if (world.rank() == 1) {
                    awaitReport(log, "barrier");
                    world.barrier();
                    awaitReport(log, "requestMedium");
                    world.barrier();
                    return;
                }
                System.setErr(new PrintStream(log.toFile(), UTF_8));
                try (Recording recording = new Recording()) {
                    recording.start();
                    world.barrier();
                    for (int i = 0; i < MESSAGES; i++) {
                        world.am().requestMedium(1, ignore, mine, 0, PAYLOAD);
                    }
                    world.rma().put(1, world.segmentOf(1).address(), mine, 0, PUT);
                    world.barrier();
                    recording.dump(Path.of(args[0], "jfr"));
                }
                System.out.println(client.counters());
            }
        }

        private static void awaitReport(Path log, String operation) throws IOException, InterruptedException {
            while (!Files.exists(log) || !Files.readString(log).contains(operation + ": nothing has happened")) {
                Thread.sleep(20);
            }
        }
    }
}
