package dev.gex.benchmarks;

import dev.gex.Client;
import dev.gex.Event;
import dev.gex.Gex;
import dev.gex.Team;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Programs for two ranks, in which rank 1 waits or makes no call, and rank 0 measures. */
public final class WaitProbe {
    /** The number of threads in the measurements with many waiters. */
    public static final int CROWD = 1000;

    private static final int WARM_UP_TRIPS = 30_000;
    private static final int JITTER_NANOS = 4_000_000;

    private final Client client;
    private final Team world;
    private final boolean quick;
    private final boolean measuring;
    private final Random jitter = new Random(1);
    private final int notifyHandler;
    private final int ping;
    private volatile long notifications;

    private WaitProbe(Client client, boolean quick) {
        this.client = client;
        this.world = client.world();
        this.quick = quick;
        this.measuring = world.rank() == 0;
        this.notifyHandler = client.endpoint().register(message -> countNotification());
        this.ping = client.endpoint().register(message -> message.replyShort(notifyHandler));
    }

    /** Takes {@code wake}, {@code cpu}, {@code absent} or {@code busy}, and whether to be quick. */
    public static void main(String[] args) throws IOException, InterruptedException {
        try (Client client = Gex.init("WAITS")) {
            WaitProbe probe = new WaitProbe(client, Boolean.parseBoolean(args[1]));
            client.world().barrier();
            switch (args[0]) {
                case "wake" -> probe.wake();
                case "cpu" -> probe.cpu();
                case "absent" -> probe.absent();
                case "busy" -> probe.busy();
                default -> throw new IllegalArgumentException("there is no probe " + args[0]);
            }
            client.world().barrier();
        }
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only one notification is in flight at a time.
    private void countNotification() {
        notifications++;
    }

    private void roundTrip() {
        long before = notifications;
        world.am().requestShort(1, ping);
        client.pollUntil(() -> notifications != before);
    }

    /** Prints the microseconds for a round trip to a rank that has been waiting, and to a blocked socket. */
    private void wake() throws IOException {
        for (int millis : List.of(20, 300)) {
            int trips = millis == 20 ? (quick ? 15 : 101) : (quick ? 3 : 15);
            if (measuring) {
                repeat(WARM_UP_TRIPS, this::roundTrip);
                Figures.print(world, "gex " + millis, afterPauses(millis, JITTER_NANOS, trips, this::roundTrip));
            }
            Figures.print(world, "socket " + millis, socketTrip(millis, trips));
        }
    }

    /** Prints the microseconds for a get from a rank that makes no call, and for a trip to a blocked socket. */
    private void absent() throws IOException, InterruptedException {
        world.attach(4096);
        long address = world.segmentOf(1).address();
        Runnable get = () -> world.rma().getValue(1, address, 8);
        if (measuring) {
            repeat(WARM_UP_TRIPS, get);
        }
        int trips = quick ? 201 : 1001;
        Figures.print(world, "socket", socketTrip(1, trips));
        // Rank 1 makes no Gex call until a datagram arrives, so gets that needed it to poll would time out.
        try (DatagramSocket socket = connect()) {
            if (measuring) {
                Thread.sleep(100);
                Figures.print(world, "gex", afterPauses(1, 1, trips, get));
                socket.send(packet());
            } else {
                socket.receive(packet());
            }
        }
    }

    /** Prints the nanoseconds for a round trip and for a barrier, with no pause between them. */
    private void busy() {
        double[] trip = new double[quick ? 5 : 15];
        double[] barrier = new double[trip.length];
        for (int round = 0; round < trip.length; round++) {
            trip[round] = measuring ? repeat(100_000, this::roundTrip) : 0;
            world.barrier();
            barrier[round] = repeat(100_000, world::barrier);
        }
        Figures.print(world, "round trip", Figures.median(trip, trip.length / 2));
        Figures.print(world, "barrier", Figures.median(barrier, trip.length / 2));
    }

    /** Prints the percentage of a core that rank 1 uses in each way of waiting. */
    private void cpu() throws IOException, InterruptedException {
        long pid = world.collectives().broadcast(1, ProcessHandle.current().pid());
        Thread.sleep(quick ? 0 : 1500); // Let the JIT finish.
        watch(pid, "an event");
        world.barrierNb().await();
        watch(pid, "a barrier");
        world.barrier();
        for (ThreadKind kind : ThreadKind.available()) {
            watch(pid, kind + " event");
            Event event = world.barrierNb();
            ThreadKind.join(kind.start(measuring ? 1 : CROWD, thread -> event.await()));
            long before = notifications;
            world.barrier();
            watch(pid, kind + " pollUntil");
            if (measuring) {
                world.am().requestShort(1, notifyHandler);
            } else {
                ThreadKind.join(kind.start(CROWD, thread -> client.pollUntil(() -> notifications != before)));
            }
            world.barrier();
        }
    }

    /** Measures rank 1's CPU use. Rank 0 reads the figures, so that measuring costs the waiting rank nothing. */
    private void watch(long pid, String name) throws IOException, InterruptedException {
        if (measuring) {
            Thread.sleep(quick ? 700 : 1500);
            long start = System.nanoTime();
            Map<Path, Long> before = cpuNanosByThread(pid);
            Thread.sleep(quick ? 500 : 3000);
            long elapsed = System.nanoTime() - start;
            long used = cpuNanosByThread(pid).entrySet().stream()
                    .mapToLong(thread -> thread.getValue() - before.getOrDefault(thread.getKey(), 0L))
                    .sum();
            Figures.print(world, name, 100.0 * used / elapsed);
        }
    }

    /** The scheduler counts in nanoseconds, whereas a process's total comes in ticks too coarse for 0.1%. */
    private static Map<Path, Long> cpuNanosByThread(long pid) throws IOException {
        Map<Path, Long> nanos = new HashMap<>();
        try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/" + pid + "/task"))) {
            for (Path thread : threads) {
                try {
                    String line = Files.readString(thread.resolve("schedstat"));
                    nanos.put(thread, Long.valueOf(line.substring(0, line.indexOf(' '))));
                } catch (IOException e) {
                    if (Files.exists(thread)) {
                        throw e;
                    }
                }
            }
        }
        return nanos;
    }

    /** Returns the microseconds for a round trip to a thread that has been blocked on a socket for {@code millis}. */
    private double socketTrip(int millis, int trips) throws IOException {
        double micros = 0;
        try (DatagramSocket socket = connect()) {
            DatagramPacket packet = packet();
            Runnable trip = () -> exchange(socket, packet);
            repeat(10_000, trip);
            if (measuring) {
                micros = afterPauses(millis, JITTER_NANOS, trips, trip);
            } else {
                repeat(trips, trip);
            }
        }
        world.barrier();
        return micros;
    }

    private void exchange(DatagramSocket socket, DatagramPacket packet) {
        try {
            if (measuring) {
                socket.send(packet);
                socket.receive(packet);
            } else {
                socket.receive(packet);
                socket.send(packet);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private DatagramSocket connect() throws IOException {
        DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress());
        socket.setSoTimeout(10_000);
        long[] ports = world.collectives().allGather(socket.getLocalPort());
        socket.connect(InetAddress.getLoopbackAddress(), (int) ports[1 - world.rank()]);
        world.barrier();
        return socket;
    }

    private static DatagramPacket packet() {
        return new DatagramPacket(new byte[8], 8);
    }

    /** Returns the median microseconds of a call. The jitter keeps the calls out of step with any timer. */
    private double afterPauses(int millis, int jitterNanos, int calls, Runnable call) {
        double[] micros = new double[calls];
        for (int i = 0; i < calls; i++) {
            long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis) + jitter.nextInt(jitterNanos);
            while (end - System.nanoTime() > 0) {
                LockSupport.parkNanos(end - System.nanoTime());
            }
            micros[i] = repeat(1, call) / 1e3;
        }
        return Figures.median(micros, 0);
    }

    /** Returns the mean nanoseconds of a call. */
    private static double repeat(int calls, Runnable call) {
        long start = System.nanoTime();
        for (int i = 0; i < calls; i++) {
            call.run();
        }
        return (System.nanoTime() - start) / (double) calls;
    }
}
