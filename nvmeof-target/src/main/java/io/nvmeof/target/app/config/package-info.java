/**
 * The whole configuration, as one immutable model that is always valid, and the files that hold it. A constructor or
 * an edit that would break a rule throws an IllegalArgumentException whose message is for the user. Internal.
 */
@NullMarked
package io.nvmeof.target.app.config;

import org.jspecify.annotations.NullMarked;
