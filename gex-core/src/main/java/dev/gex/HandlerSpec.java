package dev.gex;

import java.util.EnumSet;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;

/**
 * A handler's name, its index, and the messages that it expects. Any other message for this handler fails the job, with
 * an error that names the handler. Immutable. Corresponds to {@code gex_AM_Entry_t}.
 *
 * <pre>{@code
 * endpoint.register(HandlerSpec.named("insert").at(200).only(MessageKind.MEDIUM).requestsOnly(), handler);
 * }</pre>
 */
public final class HandlerSpec {
    /** The lowest index that a handler can have. */
    public static final int MIN_INDEX = 128;

    /** The highest index that a handler can have. */
    public static final int MAX_INDEX = 255;

    private static final int ANY = -1;

    private final String name;
    private final int index;
    private final Set<MessageKind> kinds;
    private final boolean requests;
    private final boolean replies;
    private final int argCount;

    private HandlerSpec(
            String name, int index, Set<MessageKind> kinds, boolean requests, boolean replies, int argCount) {
        this.name = name;
        this.index = index;
        this.kinds = kinds;
        this.requests = requests;
        this.replies = replies;
        this.argCount = argCount;
    }

    /**
     * Describes a handler that takes the highest free index and accepts any message. Error messages refer to it as
     * {@code name}.
     */
    public static HandlerSpec named(String name) {
        return new HandlerSpec(Objects.requireNonNull(name), ANY, EnumSet.allOf(MessageKind.class), true, true, ANY);
    }

    /** Fixes the index, from {@value #MIN_INDEX} to {@value #MAX_INDEX}. */
    public HandlerSpec at(int fixedIndex) {
        if (fixedIndex < MIN_INDEX || fixedIndex > MAX_INDEX) {
            throw new IllegalArgumentException(
                    "handler '%s': index %d is outside %d to %d".formatted(name, fixedIndex, MIN_INDEX, MAX_INDEX));
        }
        return new HandlerSpec(name, fixedIndex, kinds, requests, replies, argCount);
    }

    /** Accepts only these kinds. */
    public HandlerSpec only(MessageKind kind, MessageKind... others) {
        return new HandlerSpec(name, index, EnumSet.of(kind, others), requests, replies, argCount);
    }

    /** Accepts requests and no replies. */
    public HandlerSpec requestsOnly() {
        return new HandlerSpec(name, index, kinds, true, false, argCount);
    }

    /** Accepts replies and no requests. */
    public HandlerSpec repliesOnly() {
        return new HandlerSpec(name, index, kinds, false, true, argCount);
    }

    /** Accepts only messages with exactly {@code count} arguments. */
    public HandlerSpec args(int count) {
        if (count < 0 || count > ActiveMessages.MAX_ARGS) {
            throw new IllegalArgumentException(
                    "handler '%s': %d arguments is outside 0 to %d".formatted(name, count, ActiveMessages.MAX_ARGS));
        }
        return new HandlerSpec(name, index, kinds, requests, replies, count);
    }

    /** Returns the name. */
    public String name() {
        return name;
    }

    /** Returns the index, if it is fixed. */
    public OptionalInt index() {
        return index == ANY ? OptionalInt.empty() : OptionalInt.of(index);
    }

    /** Returns whether the handler accepts a message of this kind, direction and argument count. */
    public boolean accepts(MessageKind kind, boolean request, int count) {
        return kinds.contains(kind) && (request ? requests : replies) && (argCount == ANY || argCount == count);
    }

    @Override
    public String toString() {
        String role = requests && replies ? "requests and replies" : requests ? "requests" : "replies";
        return "'%s' for %s %s with %s arguments".formatted(name, kinds, role, argCount == ANY ? "any" : argCount);
    }
}
