package dev.gex.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.gex.Client;
import dev.gex.Gex;
import dev.gex.GexException;
import dev.gex.spi.UserSignal;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** The programs that {@link SiteTest} and {@link ConsoleTest} launch. The first argument picks one. */
public final class SiteScenarios {
    private static final int RANK = Integer.parseInt(System.getenv().getOrDefault("GEX_RUN_RANK", "-1"));

    private SiteScenarios() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "flags" -> flags(List.of(args).subList(1, args.length));
            case "warned" -> warned();
            case "ask" -> ask();
            case "attach" -> attach();
            case "printAndExit" -> printAndExit();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    private static void flags(List<String> names) {
        HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        names.forEach(
                name -> System.out.println(name + " " + jvm.getVMOption(name).getValue()));
        System.out.println("property " + System.getProperty("sample"));
        System.out.println("time-out " + System.getenv("GEX_PEER_TIMEOUT"));
    }

    /** Rank 0 handles both signals, and the others neither. */
    private static void warned() throws InterruptedException {
        CountDownLatch heard = new CountDownLatch(RANK == 0 ? 2 : 0);
        for (UserSignal signal : RANK == 0 ? UserSignal.values() : new UserSignal[0]) {
            signal.handle(() -> {
                System.out.println("heard " + signal);
                heard.countDown();
            });
        }
        try (Client client = Gex.init("TEST")) {
            System.out.println(RANK + " " + ProcessHandle.current().pid());
            heard.await();
            client.world().barrier();
        }
    }

    private static void ask() throws IOException {
        Files.writeString(Path.of("asking"), "");
        System.out.print("10%\r20%\r\nname? ");
        System.out.flush();
        System.out.println("hello " + new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
    }

    private static void attach() {
        try (Client client = Gex.init("TEST")) {
            try {
                client.world().attach(64 << 20);
                System.out.println("attached");
            } catch (GexException e) {
                System.out.println(e.getMessage());
                System.out.println("attached "
                        + client.world()
                                .attach(client.maxSegmentSize())
                                .memory()
                                .size());
            }
        }
    }

    private static void printAndExit() {
        Client client = Gex.init("TEST");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("the result")));
        client.exit(0);
    }
}
