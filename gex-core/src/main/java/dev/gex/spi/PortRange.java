package dev.gex.spi;

/** The ports that a socket may take, from {@code first} to {@code last}. Port 0 is any that the system picks. */
public record PortRange(int first, int last) {
    @Override
    public String toString() {
        return first == last ? String.valueOf(first) : first + "-" + last;
    }
}
