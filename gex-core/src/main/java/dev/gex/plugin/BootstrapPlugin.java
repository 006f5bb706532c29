package dev.gex.plugin;

import dev.gex.Gex;
import java.util.Objects;
import java.util.Optional;

/** Recognises a process that some host has started as a rank, so that a plain {@link Gex#init} joins its job. */
@FunctionalInterface
public interface BootstrapPlugin {
    /** Returns this process's place, or nothing if this kind of host did not start it. Each {@code init} calls it once. */
    Optional<Place> find();

    /** A rank, the size of its job, and the host's exchange, as {@link Gex.Builder#join} takes them. */
    record Place(int rank, int size, Gex.AllGather allGather) {
        /** Throws {@link IllegalArgumentException} unless the job has 1 to 4,096 ranks, and this is one of them. */
        public Place {
            Objects.requireNonNull(allGather, "allGather");
            if (size > 4096 || rank < 0 || rank >= size) {
                throw new IllegalArgumentException(
                        "join: rank %d of %d is no place in a job of 1 to 4096 ranks".formatted(rank, size));
            }
        }
    }
}
