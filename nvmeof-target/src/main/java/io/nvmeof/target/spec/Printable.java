package io.nvmeof.target.spec;

/** Makes text that someone else chose safe to show. */
public final class Printable {
    private Printable() {}

    /** Escapes whatever could steer a terminal, start a line or reorder one. */
    public static String of(String text) {
        StringBuilder safe = new StringBuilder();
        text.codePoints().forEach(codePoint -> {
            if (isInvisible(codePoint)) {
                safe.append("\\x{").append(Integer.toHexString(codePoint)).append('}');
            } else {
                safe.appendCodePoint(codePoint);
            }
        });
        return safe.toString();
    }

    private static boolean isInvisible(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL,
                    Character.FORMAT,
                    Character.SURROGATE,
                    Character.LINE_SEPARATOR,
                    Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }
}
