package dev.gex.spi;

import dev.gex.GexException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The entries of a start-up exchange as one compressed value. Ranks say much the same, such as their host's name and
 * limits, so little more than their addresses has to pass through the launcher.
 */
public final class PackedEntries {
    private PackedEntries() {}

    public static byte[] pack(List<byte[]> entries) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(packed)))) {
            out.writeInt(entries.size());
            for (byte[] entry : entries) {
                out.writeInt(entry.length);
                out.write(entry);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }

    public static List<byte[]> unpack(byte[] packed) {
        try (DataInputStream in = new DataInputStream(
                new BufferedInputStream(new InflaterInputStream(new ByteArrayInputStream(packed))))) {
            List<byte[]> entries = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                int length = in.readInt();
                byte[] entry = in.readNBytes(Math.max(length, 0));
                if (entry.length != length) {
                    throw new EOFException("an entry of " + length + " bytes has " + entry.length);
                }
                entries.add(entry);
            }
            return entries;
        } catch (IOException e) {
            throw new GexException("Gex.init: the entries of an exchange cannot be read: " + e, e);
        }
    }
}
