package dev.gex.run.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** One message of the control protocol. {@code rank} is its sender. Packets from the launcher go to all ranks. */
public record ControlPacket(ControlKind kind, int rank, int number, List<byte[]> parts) {
    /** Stands for every rank, or for every session. */
    public static final int ALL = -1;

    public static ControlPacket of(ControlKind kind, int rank, int number, String... texts) {
        return ofTexts(kind, rank, number, List.of(texts));
    }

    public static ControlPacket ofTexts(ControlKind kind, int rank, int number, List<String> texts) {
        List<byte[]> parts = new ArrayList<>();
        for (String text : texts) {
            parts.add(text.getBytes(UTF_8));
        }
        return new ControlPacket(kind, rank, number, parts);
    }

    public String text(int index) {
        return new String(parts.get(index), UTF_8);
    }
}
