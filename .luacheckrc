std = "lua54"
max_line_length = 100
read_globals = { "scenario", "expect" }
exclude_files = { "build*/" }

-- Annotations declare functions without bodies, and can't be wrapped.
files["sim/plans/script/retick.d.lua"] = {
  globals = { "scenario", "expect" },
  unused = false,
  unused_args = false,
  max_comment_line_length = false,
}
