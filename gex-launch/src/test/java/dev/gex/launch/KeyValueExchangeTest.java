package dev.gex.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyValueExchangeTest {
    private final Map<String, byte[]> published = new ConcurrentHashMap<>();
    private final Map<String, byte[]> readable = new ConcurrentHashMap<>();
    private final Phaser barrier = new Phaser() {
        @Override
        protected boolean onAdvance(int phase, int parties) {
            readable.putAll(published);
            return false;
        }
    };

    @ParameterizedTest
    @ValueSource(ints = {1, 8, 9, 10, 13, 300})
    void everyRankGetsAllEntriesFromFewReads(int size) throws Exception {
        barrier.bulkRegister(size);
        List<Rank> ranks =
                IntStream.range(0, size).mapToObj(rank -> new Rank(rank, size)).toList();
        List<String> expected = ranks.stream().map(Rank::entry).toList();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<List<String>> result : threads.invokeAll(ranks, 60, TimeUnit.SECONDS)) {
                assertThat(result.get()).isEqualTo(expected);
            }
        } finally {
            barrier.forceTermination();
            threads.shutdownNow();
        }
        long plainBytes = expected.stream().mapToInt(String::length).sum();
        for (Rank rank : ranks) {
            assertThat(rank.reads).isLessThanOrEqualTo((int) Math.max(7, 2 * Math.sqrt(size)));
            assertThat(rank.bytesRead).isLessThanOrEqualTo(size > 100 ? plainBytes / 4 : plainBytes);
        }
    }

    private final class Rank implements LauncherClient, Callable<List<String>> {
        private final int rank;
        private final int size;
        private int reads;
        private long bytesRead;

        Rank(int rank, int size) {
            this.rank = rank;
            this.size = size;
        }

        String entry() {
            return rank == 3
                    ? ""
                    : "0c1f57aa-3b9e-4d02-8e61-77d4a9b05c13 net:[4026531840] pid:[4026531836] and its limits, in process "
                            + rank;
        }

        @Override
        public List<String> call() {
            return KeyValueExchange.allGather(this, "key", entry().getBytes(UTF_8)).stream()
                    .map(bytes -> new String(bytes, UTF_8))
                    .toList();
        }

        @Override
        public int rank() {
            return rank;
        }

        @Override
        public int size() {
            return size;
        }

        @Override
        public void put(String key, byte[] value) {
            assertThat(published.put(rank + key, value)).isNull();
        }

        @Override
        public void barrier() {
            barrier.arriveAndAwaitAdvance();
        }

        @Override
        public byte[] get(int owner, String key) {
            byte[] value = readable.get(owner + key);
            reads++;
            bytesRead += value.length;
            return value;
        }

        @Override
        public void abort(int status) {
            throw new AssertionError();
        }

        @Override
        public void leaveNormally() {
            throw new AssertionError();
        }

        @Override
        public void leaveAbnormally() {
            throw new AssertionError();
        }
    }
}
