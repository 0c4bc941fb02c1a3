// A plugin with one pass, `dead-code`. It removes the instructions whose results nothing reads,
// before or after register allocation. Build it with -shared -fPIC.

#include <mirkit.h>

enum { BATCH = 4096 };

static bool is_dead(const MirkitAnalyses *analyses, MirkitInstruction instruction) {
  bool has_effects = true;
  if (!mirkit_has_side_effects(analyses, instruction, &has_effects) || has_effects)
    return false;
  MirkitAccess access;
  for (size_t index = 0; mirkit_access(analyses, instruction, index, &access); index++)
    if (access.writes && !access.is_dead)
      return false;
  return true;
}

// Removing an instruction can leave those that feed it dead, so go on until none is.
static bool run(void *user_data, MirkitFunction *function, const MirkitContext *context) {
  (void)user_data;
  for (;;) {
    MirkitAnalyses *analyses = mirkit_analyses_new(context, function);
    if (!analyses)
      return false;
    MirkitInstruction dead[BATCH];
    size_t count = 0;
    for (MirkitBlock block = 0; (block = mirkit_next_block(function, block));)
      for (MirkitInstruction it = 0; (it = mirkit_next_instruction(function, block, it));)
        if (count < BATCH && is_dead(analyses, it))
          dead[count++] = it;
    mirkit_analyses_free(analyses);
    if (count == 0)
      return true;
    if (!mirkit_edit_remove_instructions(context, function, dead, count))
      return false;
  }
}

static bool register_pass(MirkitBuilder *builder) {
  return mirkit_builder_add_pass(builder, "dead-code", (MirkitPass){.run = run});
}

MIRKIT_PLUGIN(register_pass)
