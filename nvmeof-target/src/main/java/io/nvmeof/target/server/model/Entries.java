package io.nvmeof.target.server.model;

import io.nvmeof.target.document.Spelling;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the entries of one of the model's lists are told apart, and edits of such a list that leave it as it is. */
public record Entries<T>(String noun, Function<T, Object> key) {
    /** An immutable copy. Throws if two entries have one key. */
    public List<T> checked(List<T> entries) {
        Set<Object> seen = new HashSet<>();
        for (T entry : entries) {
            if (!seen.add(key.apply(entry))) {
                throw new IllegalArgumentException("there is a " + noun + " " + key.apply(entry) + " already");
            }
        }
        return List.copyOf(entries);
    }

    @Nullable
    public T find(List<T> entries, Object wanted) {
        return entries.stream()
                .filter(entry -> key.apply(entry).equals(wanted))
                .findFirst()
                .orElse(null);
    }

    public T get(List<T> entries, Object wanted) {
        T found = find(entries, wanted);
        if (found == null) {
            List<String> known = entries.stream().map(key).map(Object::toString).toList();
            throw new NoSuchEntryException(
                    "there is no " + noun + " " + wanted + "; " + Spelling.advice(wanted.toString(), known));
        }
        return found;
    }

    public List<T> plus(List<T> entries, T added) {
        return Stream.concat(entries.stream(), Stream.of(added)).toList();
    }

    public List<T> minus(List<T> entries, Object removed) {
        T old = get(entries, removed);
        return entries.stream().filter(entry -> !entry.equals(old)).toList();
    }

    public List<T> edit(List<T> entries, Object edited, UnaryOperator<T> change) {
        List<T> copy = new ArrayList<>(entries);
        T old = get(entries, edited);
        T changed = change.apply(old);
        if (!key.apply(changed).equals(edited)) {
            throw new IllegalArgumentException("a " + noun + " cannot be renamed; remove it and add another");
        }
        copy.set(copy.indexOf(old), changed);
        return copy;
    }
}
