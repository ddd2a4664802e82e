// Gives the words from which ids are hashed, for the types of finding that Retick 1.0 had.
#ifndef RETICK_MODEL_ID_WORDS_H
#define RETICK_MODEL_ID_WORDS_H

// Returns NULL for a newer code, whose id is hashed from the code itself. The words may hold:
//   {machine}  the finding's machine
//   {in}       "in" and the finding's location, if it has one
//   {name}     the next line of the subject, which is a name that the game declared
//   {text}     the next line of the subject, which may hold values
//   {entity}   the next line of the subject, which is empty for the match as a whole
const char *id_words_for(const char *code);

#endif
