package dev.gex.run.protocol;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What every rank runs. It travels as a packet, so no shell or locale can alter it and no file is left behind.
 *
 * @param console the environment in which gexrun was started
 * @param classes the classes that were compiled from a source file, by name
 */
public record Program(
        String mainClass, List<String> arguments, Map<String, String> console, Map<String, byte[]> classes) {

    public static Program from(ControlPacket packet) {
        ControlParts.Reader reader = new ControlParts.Reader(packet);
        String mainClass = reader.text();
        List<String> arguments = reader.texts();
        Map<String, String> console = reader.map();
        Map<String, byte[]> classes = new HashMap<>();
        while (reader.hasMore()) {
            classes.put(reader.text(), reader.bytes());
        }
        return new Program(mainClass, arguments, console, classes);
    }

    public ControlPacket toPacket() {
        ControlParts parts = new ControlParts().text(mainClass).texts(arguments).map(console);
        for (Map.Entry<String, byte[]> entry : classes.entrySet()) {
            parts.text(entry.getKey()).bytes(entry.getValue());
        }
        return parts.toPacket(ControlKind.START, ControlPacket.ALL, 0);
    }
}
