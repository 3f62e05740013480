package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nvmeof.block.system.FileFacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Derives identities where none can be stored. Hosts remember the results, so the recipes must never change. */
final class Identities {
    private Identities() {}

    /** The same facts on another machine, or with another block size, make another disk. */
    static UUID derive(String facts, int blockBytes) {
        String machine = firstLine(Path.of("/etc/machine-id"));
        return UUID.nameUUIDFromBytes(("nvmeof 1 " + machine + " " + blockBytes + " " + facts).getBytes(UTF_8));
    }

    /** 32 hexadecimal digits, which sidecars store. */
    static String fingerprint(FileFacts file) {
        String facts =
                "file " + file.inode() + " " + file.birthNs() + " " + file.generation() + " " + file.fileSystemId();
        return fingerprint(facts);
    }

    static String fingerprint(String facts) {
        return UUID.nameUUIDFromBytes(facts.getBytes(UTF_8)).toString().replace("-", "");
    }

    /** Empty if the file is missing or cannot be read. */
    static String firstLine(Path file) {
        try {
            String content = new String(Files.readAllBytes(file), UTF_8);
            return content.lines().findFirst().orElse("").strip();
        } catch (IOException e) {
            return "";
        }
    }
}
