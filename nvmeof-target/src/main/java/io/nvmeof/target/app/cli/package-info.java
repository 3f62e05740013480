/** The {@code nvmeof} command. Its spellings are public; its classes are not. Internal. */
@NullMarked
package io.nvmeof.target.app.cli;

import org.jspecify.annotations.NullMarked;
