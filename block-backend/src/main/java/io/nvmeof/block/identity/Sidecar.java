package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.nvmeof.block.system.ImageException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What is recorded about an image, and its text format.
 *
 * @param fingerprint of the one file that this record is about; see {@link Identities#fingerprint}
 */
record Sidecar(UUID identity, int blockBytes, String fingerprint) {
    private static final int CURRENT_VERSION = 1;
    private static final String VERSION = "version";
    private static final String IDENTITY = "identity";
    private static final String BLOCK_SIZE = "block-size";
    private static final String FILE = "file";

    private static final Pattern LINE = Pattern.compile("([a-z-]+)\\s*=\\s*([\"']?)(\\S+)\\2");
    private static final Pattern VERSION_LINE = Pattern.compile(VERSION + "\\s*=\\s*[\"']?(\\d{1,9})[\"']?");
    private static final Map<String, Pattern> VALUES = Map.of(
            VERSION, Pattern.compile("0*" + CURRENT_VERSION),
            IDENTITY, Pattern.compile("(?![0-]+$)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
            BLOCK_SIZE, Pattern.compile("512|4096"),
            FILE, Pattern.compile("[0-9a-f]{32}"));

    byte[] format() {
        return """
            # nvmeof keeps here what hosts know the image by. Move this file with the image.
            version = %s
            identity = %s
            block-size = %s
            file = %s
            """.formatted(CURRENT_VERSION, identity, blockBytes, fingerprint).getBytes(UTF_8);
    }

    /** Accepts what editors do to a file, and nothing that would need a guess. */
    static Sidecar parse(Path source, byte[] content) throws ImageException {
        List<String> lines = decode(content)
                .lines()
                .map(line -> line.replaceFirst("#.*", "").strip())
                .toList();
        refuseNewerVersion(source, lines);
        Map<String, String> values = new HashMap<>();
        for (int index = 0; index < lines.size(); index++) {
            if (lines.get(index).isEmpty()) {
                continue;
            }
            Matcher line = LINE.matcher(lines.get(index));
            Pattern valid = line.matches() ? VALUES.get(line.group(1)) : null;
            String where = "line " + (index + 1);
            if (valid == null) {
                throw damaged(source, where + " is not a known setting");
            }
            if (!valid.matcher(line.group(3)).matches()) {
                throw damaged(source, where + " has an invalid " + line.group(1));
            }
            if (values.put(line.group(1), line.group(3)) != null) {
                throw damaged(source, where + " repeats " + line.group(1));
            }
        }
        required(source, values, VERSION);
        return new Sidecar(
                UUID.fromString(required(source, values, IDENTITY)),
                Integer.parseInt(required(source, values, BLOCK_SIZE)),
                required(source, values, FILE));
    }

    private static String decode(byte[] content) {
        // Neither byte of a UTF-16 byte-order mark occurs in UTF-8.
        boolean wide = content.length > 0 && (content[0] == (byte) 0xFF || content[0] == (byte) 0xFE);
        String text = new String(content, wide ? UTF_16 : UTF_8).replaceAll("\\p{Cf}", "");
        return Normalizer.normalize(text, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    }

    private static void refuseNewerVersion(Path source, List<String> lines) throws ImageException {
        for (String line : lines) {
            Matcher version = VERSION_LINE.matcher(line);
            if (version.matches() && Integer.parseInt(version.group(1)) > CURRENT_VERSION) {
                throw new ImageException(
                        source,
                        "it has format version %s, and this nvmeof reads version %s; use a newer nvmeof"
                                .formatted(version.group(1), CURRENT_VERSION));
            }
        }
    }

    private static String required(Path source, Map<String, String> values, String key) throws ImageException {
        String value = values.get(key);
        if (value == null) {
            throw damaged(source, key + " is missing");
        }
        return value;
    }

    static ImageException damaged(Path source, String problem) {
        return new ImageException(
                source, "it is damaged (" + problem + "); repair it, or delete it to serve the image as a new disk");
    }
}
