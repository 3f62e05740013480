package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nvmeof.block.system.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A copy of the sidecar in an extended attribute of the image, which follows the image through renames and hard links.
 * Many file systems have no such attributes, so every failure here only means that there is no copy.
 *
 * @param home the URI of the sidecar that this is a copy of, or empty if none could be written
 */
record CarriedRecord(String home, Sidecar sidecar) {
    private static final Logger LOG = LoggerFactory.getLogger(CarriedRecord.class);
    /** The name carries the version. The value is the home, a line feed, and the sidecar's text. */
    private static final String ATTRIBUTE = "user:nvmeof.v1";

    static @Nullable CarriedRecord read(Path image) {
        try {
            String[] parts = new String((byte[]) Files.getAttribute(image, ATTRIBUTE), UTF_8).split("\n", 2);
            return parts.length < 2
                    ? null
                    : new CarriedRecord(parts[0], Sidecar.parse(image, parts[1].getBytes(UTF_8)));
        } catch (IOException | IllegalArgumentException | UnsupportedOperationException e) {
            return null;
        }
    }

    void write(Path image) {
        try {
            Files.setAttribute(image, ATTRIBUTE, (home + "\n" + new String(sidecar.format(), UTF_8)).getBytes(UTF_8));
        } catch (IOException | UnsupportedOperationException e) {
            LOG.debug("cannot set an extended attribute: {}", Text.printable(e));
        }
    }
}
