package io.nvmeof.target.document;

import java.text.Normalizer;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Locale;
import java.util.StringJoiner;

/** Compares words whatever their case and separators, and finds the one that a misspelt word was meant to be. */
public final class Spelling {
    private static final int MAX_LISTED_CHARACTERS = 600;
    private static final int MAX_COMPARED_CHARACTERS = 256;

    private Spelling() {}

    /** How a document spells a constant: {@code NON_OPTIMIZED} is {@code non-optimized}. */
    public static String of(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The end of a message about an unknown word: a valid one that is close, or else those that fit a line. */
    public static String advice(String word, Collection<String> valid) {
        if (valid.isEmpty()) {
            return "there is none to choose from";
        }
        String folded = fold(word.substring(0, Math.min(word.length(), MAX_COMPARED_CHARACTERS)));
        String nearest = Collections.min(valid, Comparator.comparingInt(known -> distance(folded, fold(known))));
        boolean isClose = distance(folded, fold(nearest)) <= Math.max(1, nearest.length() / 3);
        return isClose ? "did you mean '" + nearest + "'?" : "use one of: " + list(valid);
    }

    private static String list(Collection<String> words) {
        StringJoiner listed = new StringJoiner(", ");
        int left = words.size();
        for (String word : words) {
            if (listed.length() + word.length() > MAX_LISTED_CHARACTERS && left < words.size()) {
                return listed + " and " + left + " more";
            }
            listed.add(word);
            left--;
        }
        return listed.toString();
    }

    public static String fold(String word) {
        // No valid word is so long, and normalising a run of accents takes quadratic time.
        if (word.length() > MAX_COMPARED_CHARACTERS) {
            return word;
        }
        String plain = Normalizer.normalize(word, Normalizer.Form.NFKC);
        return plain.strip().replace("-", "").replace("_", "").replace(" ", "").toLowerCase(Locale.ROOT);
    }

    /** The edits from one word to the other, where swapping two neighbours counts as one. */
    private static int distance(String from, String to) {
        int[][] edits = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replaced = edits[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replaced, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[from.length()][to.length()];
    }
}
