package io.nvmeof.target.embed;

import java.util.List;
import java.util.stream.Stream;

/** Finds a missing JVM flag before a library does, which would throw an {@link IllegalAccessError} on some thread. */
final class JvmFlags {
    private static final Module JAVA_BASE = Object.class.getModule();
    private static final Module UNNAMED = JvmFlags.class.getClassLoader().getUnnamedModule();

    /** For Agrona's buffers. */
    private static final String EXPORTED = "jdk.internal.misc";

    /** For Chronicle's mappings. */
    private static final List<String> OPENED_TO_MAP = List.of("java.lang.reflect", "sun.nio.ch");

    private JvmFlags() {}

    static void require(boolean mapsFiles) {
        String system = System.getProperty("os.name");
        if (!system.equals("Linux")) {
            throw new IllegalStateException("nvmeof runs only on Linux, and this is " + system);
        }
        Stream<String> exports = Stream.of(EXPORTED)
                .filter(name -> !JAVA_BASE.isExported(name, UNNAMED))
                .map(name -> flag("exports", name));
        Stream<String> opens = OPENED_TO_MAP.stream()
                .filter(name -> mapsFiles && !JAVA_BASE.isOpen(name, UNNAMED))
                .map(name -> flag("opens", name));
        String missing = String.join(" ", Stream.concat(exports, opens).toList());
        if (!missing.isEmpty()) {
            throw new IllegalStateException("nvmeof needs this JVM to be started with: " + missing
                    + "\nAdd that to the java command, to Surefire's <argLine> in Maven, or to jvmArgs in Gradle.");
        }
    }

    private static String flag(String kind, String packageName) {
        return "--add-" + kind + "=java.base/" + packageName + "=ALL-UNNAMED";
    }
}
