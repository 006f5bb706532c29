package dev.gex.launch;

import dev.gex.internal.setup.SetupMessage;
import java.util.List;
import java.util.stream.IntStream;

/**
 * An all-gather through a launcher's key-value store. Each read is a request to the launcher, so in a large job the
 * ranks form groups of about the square root of its size. A group's first rank reads its entries and publishes them as
 * one value, and all ranks read only those values.
 */
final class KeyValueExchange {
    /** Up to this many ranks, groups would not save enough reads to pay for their second barrier. */
    private static final int FEW_RANKS = 8;

    private KeyValueExchange() {}

    /** Returns every rank's bytes, in rank order. {@code key} has not been used before. */
    static List<byte[]> allGather(LauncherClient launcher, String key, byte[] mine) {
        int size = launcher.size();
        launcher.put(key, mine);
        launcher.barrier();
        if (size <= FEW_RANKS) {
            return read(launcher, key, 0, size, mine);
        }
        int rank = launcher.rank();
        int groupSize = (int) Math.ceil(Math.sqrt(size));
        String groupKey = key + "group";
        List<byte[]> group =
                rank % groupSize == 0 ? read(launcher, key, rank, Math.min(size, rank + groupSize), mine) : List.of();
        if (!group.isEmpty()) {
            launcher.put(groupKey, SetupMessage.pack(group));
        }
        launcher.barrier();
        return IntStream.iterate(0, first -> first < size, first -> first + groupSize)
                .mapToObj(first -> first == rank ? group : SetupMessage.unpack(launcher.get(first, groupKey)))
                .flatMap(List::stream)
                .toList();
    }

    private static List<byte[]> read(LauncherClient launcher, String key, int from, int to, byte[] mine) {
        return IntStream.range(from, to)
                .mapToObj(owner -> owner == launcher.rank() ? mine : launcher.get(owner, key))
                .toList();
    }
}
