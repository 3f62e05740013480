package io.nvmeof.target.app.config;

import io.nvmeof.block.system.Charsets;
import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a token or a key from a file of its own. */
public final class SecretFile {
    private static final int MAX_SECRET_BYTES = 4096;

    private SecretFile() {}

    /** The one word of ASCII in a file, whatever marks and line ends an editor has added. */
    public static String read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] content = in.readNBytes(MAX_SECRET_BYTES);
            return new String(content, Charsets.of(content))
                    .replaceAll("\\p{Cf}", "")
                    .replaceAll("\\h", " ")
                    .strip();
        } catch (IOException failure) {
            if (Files.exists(file)) {
                throw new IOException("cannot read " + file + ": " + Text.reason(failure), failure);
            }
        }
        // With neither the name nor the cause that holds it, since a user may have put the secret itself in its place.
        throw new IOException(
                "the file that should hold a token or key does not exist or is out of reach; check its path");
    }
}
