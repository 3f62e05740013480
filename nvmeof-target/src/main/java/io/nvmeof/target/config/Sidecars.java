package io.nvmeof.target.config;

import java.net.URI;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** The files that lie beside an image. */
public final class Sidecars {
    private static final String IDENTITY = ".nvmeof";
    private static final String RESERVATIONS = ".reservations";
    private static final Pattern NAME = Pattern.compile("(?is).*\\.(nvmeof|reservations)|\\.nvmeof-.*");

    private Sidecars() {}

    public static Path identityOf(Path image) {
        return beside(image, IDENTITY);
    }

    public static Path reservationsOf(Path image) {
        return beside(image, RESERVATIONS);
    }

    /** Whether a file of this name may be another image's, or a draft of one. */
    public static boolean isSidecar(Path file) {
        return NAME.matcher(String.valueOf(file.getFileName())).matches();
    }

    /** By way of the URI, which keeps the bytes of a name that the locale cannot spell. */
    private static Path beside(Path image, String suffix) {
        return Path.of(URI.create(image.toUri() + suffix));
    }
}
