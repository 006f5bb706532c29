package dev.gex.conformance.legacy;

import static dev.gex.conformance.legacy.Fixture.*;
import static dev.gex.conformance.legacy.LockChecks.misuse;
import static dev.gex.legacy.Gasnet.*;

import dev.gex.Client;
import dev.gex.Gex;
import java.io.BufferedOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;

/** Nodes that need a start-up or an end of their own. The first argument picks one. */
public final class Programs {
    private Programs() {}

    public static void main(String[] args) {
        switch (args[0]) {
            case "misfit" -> failingRequest(() -> gasnet_AMRequestShort2(next(), SCRIPTED, 1, 2));
            case "locked" -> {
                script = token -> gasnet_hsl_lock(GASNET_HSL_INITIALIZER());
                failingRequest(() -> gasnet_AMRequestShort0(next(), SCRIPTED));
            }
            default -> noOption();
        }
    }

    private static void failingRequest(Runnable request) {
        gasnet_init(null);
        gasnet_attach(handlers(), 2, 0, 0);
        request.run();
        GASNET_BLOCKUNTIL(() -> false);
    }

    private static void noOption() {
        try (Client client = Gex.init("PLAIN")) {
            misuse(() -> gasnet_put_val(0, 0, 0, 8), "gasnet_put_val: Gex.init was called without the option");
            assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_AMRequestShort0(0, SCRIPTED), "usesGasnet1()");
            assertRefused(GASNET_ERR_NOT_INIT, () -> gasnet_init(null), "initialises once");
            System.setOut(new PrintStream(new BufferedOutputStream(System.out), false, StandardCharsets.UTF_8));
            System.out.println("refused on " + client.world().rank());
        }
        gasnet_exit(0);
    }
}
