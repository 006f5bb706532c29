package dev.gex.internal.client;

/** An attachment that stays with its team if closing it throws, so that the next {@code destroy} closes it again. */
public interface RetriedCloseable extends AutoCloseable {
    @Override
    void close();
}
