package dev.gex.array;

import java.util.ArrayList;
import java.util.List;

/** One dimension of a layout: {@code extent} indices, dealt out in blocks to {@code owners} owners in turn. */
final class Axis {
    final long extent;
    final long block;
    final int owners;
    final Divisor byBlock;
    final Divisor byOwners;

    /**
     * The indices of a range that one owner has, as {@code count} stretches of equal length. They follow each other in the
     * owner's part from {@code local} on, and are {@link #period} apart in the range from {@code offset} on.
     */
    record Run(int owner, long local, long offset, long length, long count) {}

    Axis(long extent, long block, int owners) {
        this.extent = extent;
        this.block = Math.max(1, owners == 1 ? extent : Math.min(block, extent));
        this.owners = owners;
        this.byBlock = new Divisor(this.block);
        this.byOwners = new Divisor(owners);
    }

    /** Returns the size of block that gives each owner at most one. */
    static long evenBlock(long extent, int owners) {
        return (extent + owners - 1) / owners;
    }

    boolean hasOneBlockEach() {
        return block >= evenBlock(extent, owners);
    }

    boolean isInOneBlock(long from, long length) {
        return byBlock.divide(from) == byBlock.divide(from + length - 1);
    }

    int ownerOf(long index) {
        long number = byBlock.divide(index);
        return (int) (number - byOwners.divide(number) * owners);
    }

    long localOf(long index) {
        long number = byBlock.divide(index);
        return index - (number - byOwners.divide(number)) * block;
    }

    long globalOf(int owner, long local) {
        long round = byBlock.divide(local);
        return local + (round * (owners - 1) + owner) * block;
    }

    /** Returns how many indices an owner has. */
    long countOf(int owner) {
        long whole = byBlock.divide(extent);
        long rounds = byOwners.divide(whole);
        long last = whole - rounds * owners;
        return rounds * block + (owner < last ? block : owner == last ? extent - whole * block : 0);
    }

    /** Returns the distance between an owner's blocks, where any owner has two. */
    long period() {
        return hasOneBlockEach() ? 0 : block * owners;
    }

    /** Splits a range into a part of a block at each end, and a run of whole blocks for each owner. */
    List<Run> split(long from, long length) {
        List<Run> runs = new ArrayList<>(2);
        long head = Math.min(length, (byBlock.divide(from) + 1) * block - from);
        if (head == block) {
            head = 0;
        }
        long blocks = byBlock.divide(length - head);
        long tail = length - head - blocks * block;
        add(runs, from, 0, head, 1);
        for (long i = 0; i < Math.min(blocks, owners); i++) {
            add(runs, from, head + i * block, block, byOwners.divide(blocks - i + owners - 1));
        }
        add(runs, from, length - tail, tail, 1);
        return runs;
    }

    private void add(List<Run> runs, long from, long offset, long length, long count) {
        if (length > 0) {
            runs.add(new Run(ownerOf(from + offset), localOf(from + offset), offset, length, count));
        }
    }
}
