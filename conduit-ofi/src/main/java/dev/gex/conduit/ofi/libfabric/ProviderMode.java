package dev.gex.conduit.ofi.libfabric;

import java.util.Arrays;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** A requirement that a provider may place on its user, usually through a bit of {@code mr_mode} or of {@code mode}. */
public enum ProviderMode {
    /** Local buffers are registered too. */
    LOCAL(Abi.FI_MR_LOCAL, 0),
    /** A region is addressed as its owner sees it, rather than from 0. */
    VIRT_ADDR(Abi.FI_MR_VIRT_ADDR, 0),
    /** Only mapped memory is registered, which is all that a segment can be. */
    ALLOCATED(Abi.FI_MR_ALLOCATED, 0),
    /** The provider chooses a region's key. */
    PROV_KEY(Abi.FI_MR_PROV_KEY, 0),
    /** A region is bound to the endpoint and enabled before it has a key. */
    ENDPOINT(Abi.FI_MR_ENDPOINT, 0),
    /** An operation lends the provider 32 bytes. */
    CONTEXT(0, Abi.FI_CONTEXT),
    /** An operation lends the provider 64 bytes. */
    CONTEXT2(0, Abi.FI_CONTEXT2),
    /** An event queue takes the errors that belong to no operation. No bit asks for it, but efa aborts without one. */
    EVENTS(0, 0),
    /** Too little can be injected even for a packet's header. No bit says so, but opx takes only 16 bytes. */
    SHORT_INJECT(0, 0),
    /** Only writable memory is handed over. No bit asks for it, but before 2.2 cxi maps a put's source for writing. */
    WRITABLE(0, 0);

    static final int ALL_MEMORY_BITS =
            Arrays.stream(values()).mapToInt(mode -> mode.memoryBit).sum();

    final int memoryBit;
    final long modeBit;

    ProviderMode(int memoryBit, long modeBit) {
        this.memoryBit = memoryBit;
        this.modeBit = modeBit;
    }

    /** Reads names with commas between them, or "all". {@code origin} is for the error. */
    public static Set<ProviderMode> parse(String text, String origin) {
        Set<ProviderMode> modes = EnumSet.noneOf(ProviderMode.class);
        for (String word : text.toLowerCase(Locale.ROOT).split("[,\\s]+", -1)) {
            boolean known = word.isEmpty();
            for (ProviderMode mode : values()) {
                if (word.equals("all") || word.equals(mode.toString())) {
                    modes.add(mode);
                    known = true;
                }
            }
            if (!known) {
                throw new IllegalArgumentException("%s is '%s', but must be all, or some of %s"
                        .formatted(origin, text, Arrays.toString(values())));
            }
        }
        return modes;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
