package dev.gex.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.PeerFailedException;
import dev.gex.run.rank.GexrunProvider;
import dev.gex.spi.Bootstrap;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.CRC32;

/** The programs that the tests launch. The first argument picks one. */
public final class Scenarios {
    private static final int RANK = Integer.parseInt(System.getenv().getOrDefault("GEX_RUN_RANK", "-1"));
    private static final List<FileInputStream> HOARD = new ArrayList<>();

    private Scenarios() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "chatter" -> chatter();
            case "echo" -> echo(List.of(args).subList(1, args.length));
            case "reinit" -> reinit();
            case "idle" -> idle();
            case "barriers" -> barriers();
            case "survive" -> survive();
            case "exit" -> exit();
            case "abort" -> abort();
            case "throw" -> throwWhileOthersWait();
            case "throwInTurn" -> throwInTurn();
            case "noClose" -> noClose();
            case "noInit" -> noInit();
            case "status" -> System.exit(RANK == 1 ? 137 : 0);
            case "hoard" -> hoard();
            case "traffic" -> traffic();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void chatter() throws IOException {
        for (int line = 0; line < 200; line++) {
            for (int piece = 0; piece < 10; piece++) {
                System.out.print(Integer.toString(RANK).repeat(line));
                System.out.flush();
            }
            System.out.println(".");
        }
        CRC32 input = new CRC32();
        input.update(System.in.readAllBytes());
        System.err.print(RANK + " read " + input.getValue());
    }

    /** Prints in hexadecimal, so that no encoding on the way back can hide a fault. */
    private static void echo(List<String> arguments) throws IOException {
        arguments.forEach(argument -> System.out.println(RANK + " argument " + hex(argument.getBytes(UTF_8))));
        Arrays.stream(Files.readString(Path.of("/proc/self/environ"), ISO_8859_1)
                        .split("\0"))
                .filter(entry -> entry.startsWith("SAMPLE") || entry.startsWith("GEX_CONDUIT"))
                .forEach(entry -> System.out.println(RANK + " variable " + hex(entry.getBytes(ISO_8859_1))));
        Bootstrap bootstrap = new GexrunProvider().connect().orElseThrow();
        System.out.println(
                RANK + " console " + bootstrap.consoleVariable("SAMPLE_KEPT").orElse("unset"));
        System.out.println(RANK + " property " + System.getProperty("sample"));
        System.out.println(RANK + " folder " + Path.of("").toAbsolutePath());
    }

    static String hex(byte[] bytes) {
        return HexFormat.of().formatHex(bytes);
    }

    private static void reinit() {
        int refused = 0;
        for (int round = 0; round < 10; round++) {
            try {
                Gex.builder().conduit("none").init("TEST").close();
            } catch (GexException expected) {
                refused++;
            }
            try (Client first = Gex.init("FIRST");
                    Client second = Gex.init("SECOND")) {
                first.world().barrier();
                second.world().barrier();
            }
        }
        System.out.println("refused " + refused);
    }

    private static void idle() throws Exception {
        Process child = new ProcessBuilder("sleep", "200").start();
        System.out.println(RANK + " " + ProcessHandle.current().pid() + " " + System.getenv("GEX_RUN_PORT") + " "
                + System.getenv("GEX_RUN_SECRET"));
        child.waitFor();
    }

    private static void barriers() {
        try (Client client = Gex.init("TEST")) {
            client.world().barrier();
            System.out.println(RANK + " " + ProcessHandle.current().pid());
            while (true) {
                client.world().barrier();
            }
        }
    }

    private static void survive() {
        try (Client client = Gex.init("TEST")) {
            AtomicInteger heard = new AtomicInteger();
            int handler = client.endpoint().register(message -> heard.incrementAndGet());
            try {
                client.world().barrier();
                System.out.println(RANK + " " + ProcessHandle.current().pid());
                while (true) {
                    client.world().barrier();
                }
            } catch (PeerFailedException e) {
                client.world().am().requestShort(2 - RANK, handler);
                client.pollUntil(() -> heard.get() == 1);
                System.out.println(RANK + " outlived " + e.rank());
            }
        }
    }

    private static void exit() throws InterruptedException {
        try (Client client = Gex.init("TEST")) {
            client.onExit(client::exit);
            client.onExit(status -> System.out.println(RANK + " heard " + status));
            int handler = client.endpoint().register(message -> {});
            client.world().barrier();
            switch (RANK) {
                case 0 -> client.world().barrier();
                case 1 -> client.exit(7);
                case 2 -> Thread.sleep(200_000);
                default -> {
                    while (true) {
                        client.world().am().requestShort(0, handler);
                    }
                }
            }
            System.out.println(RANK + " went on");
        }
    }

    private static void abort() {
        try (Client client = Gex.init("TEST")) {
            int handler = client.endpoint().register(message -> faultyHandler());
            if (RANK == 0) {
                client.world().am().requestShort(1, handler);
            }
            client.pollUntil(() -> false);
        }
    }

    private static void faultyHandler() {
        throw new ArithmeticException("in a handler");
    }

    private static void throwWhileOthersWait() {
        Client client = Gex.init("TEST");
        if (RANK == 1) {
            throw new ArithmeticException("the cause");
        }
        client.world().barrier();
    }

    /** Rank 1 throws first but is the last to leave main. */
    private static void throwInTurn() throws InterruptedException {
        try (Client client = Gex.init("TEST")) {
            if (RANK == 1) {
                throw new ArithmeticException("the cause");
            }
            client.world().barrier();
        } finally {
            Thread.sleep(RANK == 1 ? 300 : 0);
        }
    }

    private static void noClose() {
        Client client = Gex.init("TEST");
        if (RANK != 1) {
            client.world().barrier();
        }
    }

    private static void noInit() {
        if (RANK != 1) {
            Gex.init("TEST").close();
        }
    }

    private static void hoard() throws ClassNotFoundException, IOException {
        // Under test these come from folders, which cannot be read without a descriptor as an open jar can.
        Class.forName("dev.gex.run.rank.Traces");
        Class.forName("dev.gex.GexException");
        // This one stands for a file that the JVM has open at the moment of the failure, and then closes.
        try (FileInputStream passing = new FileInputStream("/dev/null")) {
            while (true) {
                HOARD.add(new FileInputStream("/dev/null"));
            }
        }
    }

    private static void traffic() {
        try (Client client = Gex.init("TEST")) {
            int handler = client.endpoint().register(message -> {});
            for (int i = 0; RANK == 1 && i < 5000; i++) {
                client.world().am().requestShort(0, handler);
            }
            client.world().barrier();
        }
    }
}
