package dev.gex.conformance.core;

import dev.gex.Client;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.concurrent.locks.LockSupport;

/** Lets ranks tell each other something without calling Gex. Each cue is a file, and is given once. */
record Cues(File directory) implements Serializable {
    void give(String name) throws IOException {
        give(name, 0);
    }

    /** Gives a cue that carries a number. */
    void give(String name, long value) throws IOException {
        Path draft = Files.writeString(directory.toPath().resolve(name + ".draft"), String.valueOf(value));
        Files.move(draft, directory.toPath().resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    /** Waits for a cue while polling, and returns its number. */
    long poll(Client client, String name) throws IOException {
        client.pollUntil(new File(directory, name)::exists);
        return await(name);
    }

    /** Waits for a cue without any call of Gex, and returns its number. It gives up once the test has ended. */
    long await(String name) throws IOException {
        File file = new File(directory, name);
        while (!file.exists() && directory.exists()) {
            LockSupport.parkNanos(1_000_000);
        }
        return Long.parseLong(Files.readString(file.toPath()));
    }
}
