package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Memory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;

/** Nodes that need a start-up or an end of their own. The first argument picks one. */
public final class Programs {
    private static final int MILLION = 1_000_000;

    private Programs() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "exit" -> exitFromTheLastNode();
            case "million" -> aMillionPending(Path.of(args[1]));
            case "empty" -> anEmptySegment();
            case "misfit" -> aMessageThatDoesNotFit();
            default -> noOption();
        }
    }

    private static void exitFromTheLastNode() throws InterruptedException {
        gasnet_init(null);
        gasnet_onExit(code -> {
            System.out.println("node " + gasnet_mynode() + " heard " + code);
            gasnet_exit(code);
        });
        gasnet_attach(null, 0, 0, 0);
        if (gasnet_mynode() == gasnet_nodes() - 1) {
            gasnet_exit(256 + 17);
        }
        Thread.sleep(Long.MAX_VALUE);
    }

    /** Node 1 makes no call, and so serves nothing, until node 0 has looked at every handle and made the file. */
    private static void aMillionPending(Path signal) throws Exception {
        gasnet_init(null);
        gasnet_attach(null, 0, 2048L * GASNET_PAGESIZE, 0);
        long[] values = LongStream.range(0, MILLION).map(i -> i * 31 + 1).toArray();
        Memory.of(values).copyTo(0, memory(), 0, 8L * MILLION);
        barrier();
        Path idle = signal.resolveSibling("idle");
        if (gasnet_mynode() == 0) {
            GASNET_BLOCKUNTIL(() -> Files.exists(idle));
            long there = there();
            long[] copy = new long[MILLION];
            Memory local = Memory.of(copy);
            Event[] handles = new Event[MILLION];
            Arrays.setAll(handles, i -> gasnet_get_nb(local, 8L * i, 1, there + 8L * i, 8));
            assertThat(gasnet_try_syncnb_some(handles, MILLION)).isEqualTo(GASNET_ERR_NOT_READY);
            System.out.println(
                    Arrays.stream(handles).filter(handle -> !handle.test()).count() + " pending");
            Files.createFile(signal);
            gasnet_wait_syncnb_all(handles, MILLION);
            assertThat(Arrays.mismatch(copy, values)).isEqualTo(-1);
        } else {
            Files.createFile(idle);
            while (!Files.exists(signal)) {
                Thread.sleep(10);
            }
        }
        barrier();
        gasnet_exit(0);
    }

    private static void anEmptySegment() {
        gasnet_init(null);
        assertThat(gasnet_attach(null, 0, 0, 0)).isEqualTo(GASNET_OK);
        gasnet_put_val(next(), there() + GASNET_PAGESIZE - 1, 9, 1);
        Client client = gasnet_QueryGexObjects().client();
        assertThatIllegalArgumentException().isThrownBy(() -> client.createSegment(0));
        barrier();
        System.out.println(segmentOf(next()).size + " bytes, ending in " + memory().getByte(GASNET_PAGESIZE - 1));
        client.close();
    }

    private static void aMessageThatDoesNotFit() {
        gasnet_init(null);
        gasnet_attach(handlers(), 2, 0, 0);
        gasnet_AMRequestShort2(next(), SCRIPTED, 1, 2);
        GASNET_BLOCKUNTIL(() -> false);
    }

    private static void noOption() {
        try (Client client = Gex.init("PLAIN")) {
            misuse(() -> gasnet_put_val(0, 0, 0, 8), "gasnet_put_val: Gex.init was called without the option");
            assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_AMRequestShort0(0, SCRIPTED), "usesGasnet1()");
            assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_init(null), "initialises once");
            System.out.println("refused on " + client.world().rank());
        }
    }
}
