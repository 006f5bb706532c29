package dev.gex.launch;

import dev.gex.GexException;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/**
 * Version 1 of the PMI wire protocol, which MPICH's Hydra and Slurm's pmi2 plugin both serve: lines of
 * {@code name=value} words, each answered by one line.
 */
final class Pmi implements LauncherClient {
    /** Slurm reads at most 1,024 bytes of a line, and the store's name and the key take up to 320 of them. */
    private static final int MAX_PIECE = 640;

    /** These lead each piece of a value, and also keep an empty value from being an empty word. */
    private static final char MORE = 'm';

    private static final char LAST = 'l';

    private final PmiSocket socket;
    private final int rank;
    private final int size;
    private final int pieceLength;
    private final String store;

    private Pmi(Map<String, String> variables) {
        socket = new PmiSocket(number(variables, "PMI_FD"));
        rank = number(variables, "PMI_RANK");
        size = number(variables, "PMI_SIZE");
        if (rank >= size) {
            throw new GexException("PMI_RANK=%d is not below PMI_SIZE=%d".formatted(rank, size));
        }
        request("init pmi_version=1 pmi_subversion=1", "cmd");
        pieceLength = Math.min(MAX_PIECE, Integer.parseInt(request("get_maxes", "vallen_max")) - 2);
        store = request("get_my_kvsname", "kvsname");
    }

    static Pmi connect(Map<String, String> variables) {
        try {
            return new Pmi(variables);
        } catch (GexException e) {
            throw new GexException(
                    ("Gex.init: PMI_FD=%s says that mpirun or srun started this process, but it cannot reach that"
                                    + " launcher: %s. A script between the launcher and java must leave the descriptor"
                                    + " open. To run the process alone, unset PMI_FD and PMI_SIZE.")
                            .formatted(variables.get("PMI_FD"), e.getMessage()),
                    e);
        }
    }

    @Override
    public int rank() {
        return rank;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public void put(String key, byte[] value) {
        // No padding, since '=' ends a name.
        String text = Base64.getUrlEncoder().withoutPadding().encodeToString(value);
        for (int piece = 0; piece == 0 || piece * pieceLength < text.length(); piece++) {
            int end = Math.min(text.length(), (piece + 1) * pieceLength);
            String word = (end < text.length() ? MORE : LAST) + text.substring(piece * pieceLength, end);
            request("put " + keyFields(rank, key, piece) + " value=" + word, "cmd");
        }
    }

    @Override
    public void barrier() {
        request("barrier_in", "cmd");
    }

    @Override
    public byte[] get(int owner, String key) {
        StringBuilder text = new StringBuilder();
        for (int piece = 0; ; piece++) {
            String word = request("get " + keyFields(owner, key, piece), "value");
            text.append(word, 1, word.length());
            if (word.charAt(0) == LAST) {
                return Base64.getUrlDecoder().decode(text.toString());
            }
        }
    }

    @Override
    public void abort(int status) {
        socket.writeLine("cmd=abort exitcode=" + status);
    }

    @Override
    public void leaveNormally() {
        request("finalize", "cmd");
    }

    private String keyFields(int owner, String key, int piece) {
        return "kvsname=" + store + " key=" + key + "-" + owner + "-" + piece;
    }

    /** Sends a command, and returns one field of the answer. */
    private String request(String command, String field) {
        socket.writeLine("cmd=" + command);
        String answer = socket.readLine();
        Map<String, String> fields = new HashMap<>();
        for (String word : answer.split(" ", -1)) {
            int equals = word.indexOf('=');
            if (equals > 0) {
                fields.put(word.substring(0, equals), word.substring(equals + 1));
            }
        }
        String value = fields.get(field);
        if (value == null || value.isEmpty() || !fields.getOrDefault("rc", "0").equals("0")) {
            throw new GexException("rank %d: the launcher answered PMI's %s with '%s'"
                    .formatted(rank, command.split(" ", 2)[0], answer));
        }
        return value;
    }

    private static int number(Map<String, String> variables, String name) {
        String text = variables.get(name);
        if (text == null || !text.matches("[0-9]{1,9}")) {
            throw new GexException(text == null ? name + " is not set" : name + "=" + text + " is not a number");
        }
        return Integer.parseInt(text);
    }
}
